package dev.circuitbreaker.core;

import dev.circuitbreaker.core.state.StateMachine;
import dev.circuitbreaker.core.util.Log;
import dev.circuitbreaker.core.util.LogLimit;
import java.lang.System.Logger.Level;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Shows a call that had no result in its trace and, if a fallback hides it from the caller, in the log. */
final class Reporter {
    private final @Nullable CallObserver observer;
    /** For the name and all its keys, of which there can be thousands. */
    private final LogLimit warnings = new LogLimit(1);

    Reporter(@Nullable CallObserver observer) {
        this.observer = observer;
    }

    @Nullable
    Object currentTrace() {
        return observer == null ? null : observer.currentTrace();
    }

    <T extends @Nullable Object> T inTrace(@Nullable Object trace, Supplier<T> code) {
        return observer == null || trace == null ? code.get() : observer.inTrace(trace, code);
    }

    void report(
            StateMachine machine, @Nullable Object trace, Throwable thrown, CallHandler.Cause cause, boolean fallback) {
        if (fallback) {
            Level level = warnings.allows(machine.group.clock.now()) ? Level.WARNING : Level.DEBUG;
            if (Log.LOG.isLoggable(level)) {
                String more = level == Level.WARNING ? ". For a minute, any more are logged at DEBUG" : "";
                Log.LOG.log(
                        level,
                        Log.subject(machine.group.name, machine.key) + " used a fallback for "
                                + thrown.getClass().getName() + more,
                        thrown);
            }
        }
        if (observer != null
                && trace != null
                && (fallback || cause == CallHandler.Cause.REFUSED || cause == CallHandler.Cause.TIMED_OUT)) {
            try {
                observer.mark(trace, machine.group.name, thrown, cause, fallback);
            } catch (RuntimeException broken) {
                Log.LOG.log(Level.DEBUG, "A trace could not be marked", broken);
            }
        }
    }
}
