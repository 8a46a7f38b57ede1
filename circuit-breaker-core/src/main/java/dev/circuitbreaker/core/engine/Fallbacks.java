package dev.circuitbreaker.core.engine;

import dev.circuitbreaker.core.CallTimeoutException;
import dev.circuitbreaker.core.CircuitBreakerException;
import dev.circuitbreaker.core.util.Causes;
import dev.circuitbreaker.core.util.Log;
import java.lang.System.Logger.Level;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The outermost step of a call, for all three drivers: choosing a fallback, and showing that in the log and the trace. */
public final class Fallbacks {
    private static final class Forbidden extends Exception {
        Forbidden() {
            super("The work has been stopped or will be tried again, so no fallback answers this", null, false, false);
        }
    }

    private Fallbacks() {}

    /** Marks a refusal that no fallback may answer, however far out. */
    static CircuitBreakerException forbid(CircuitBreakerException refusal) {
        refusal.addSuppressed(new Forbidden());
        return refusal;
    }

    private static boolean isForbidden(Throwable thrown) {
        return thrown instanceof CircuitBreakerException
                && thrown.getSuppressed().length > 0
                && thrown.getSuppressed()[0] instanceof Forbidden;
    }

    /** Returns what answers a call that has no result, or null. {@code trace} is null for this thread's. */
    public static <R extends @Nullable Object> @Nullable Body<? extends R> choose(
            Call call, Operation<R> operation, Throwable thrown, Cause cause, @Nullable Object trace) {
        Gate gate = call.gate;
        operation.failed(cause);
        // If an outer call's timeout ended the wait, that call may have its fallback.
        boolean forbidden = Causes.any(thrown, Fallbacks::isForbidden)
                && !Causes.any(thrown, CallTimeoutException.class::isInstance);
        // In work that repeats, an answer would pass for the item's having been done.
        boolean repeats = call.work != null && call.work.isSafeToRepeat() && cause.needsFallback();
        Body<? extends R> fallback = forbidden || repeats ? null : operation.fallbackFor(thrown, cause);

        if (fallback != null || cause == Cause.REFUSED || cause == Cause.TIMED_OUT) {
            mark(gate, trace, thrown, cause, fallback != null);
        }
        return fallback;
    }

    /** Counts and logs a fallback's answer. One that only throws, as Spring Cloud's does where there is none, is not worth a line. */
    public static void answered(Gate gate, Throwable thrown, @Nullable Object trace) {
        Service service = gate.service;
        service.countFallback();
        Level level = service.fallbackLines.allows(service.clock.now()) ? Level.WARNING : Level.DEBUG;
        if (Log.LOG.isLoggable(level)) {
            String more = level == Level.WARNING ? ". For a minute, any more are logged at DEBUG" : "";
            inTrace(trace, () -> {
                Log.LOG.log(
                        level,
                        Log.subject(service.name, gate.key) + " used a fallback for "
                                + thrown.getClass().getName() + more,
                        thrown);
                return level;
            });
        }
    }

    /** Shows a refusal, a timeout or a fallback in a trace, or with null in this thread's. */
    public static void mark(Gate gate, @Nullable Object given, Throwable thrown, Cause cause, boolean fallback) {
        mark(given, trace -> Host.current.mark(trace, gate.service.name, thrown, cause, fallback));
    }

    static void markRetry(Gate gate, @Nullable Object given, int retries) {
        mark(given, trace -> Host.current.markRetry(trace, gate.service.name, retries));
    }

    private static void mark(@Nullable Object given, Consumer<Object> marker) {
        try {
            Object trace = given != null ? given : Host.current.currentTrace();
            if (trace != null) {
                marker.accept(trace);
            }
        } catch (RuntimeException broken) {
            Log.LOG.log(Level.DEBUG, "A trace could not be marked", broken);
        }
    }

    /** Runs code in a caller's trace, if there is one, on what may be another thread. */
    public static <T extends @Nullable Object> T inTrace(@Nullable Object trace, Supplier<T> code) {
        return trace == null ? code.get() : Host.current.inTrace(trace, code);
    }

    /** Attaches the exception that a fallback was answering to the one that it threw, and returns the latter. */
    public static Throwable failed(Throwable fromFallback, Throwable answered) {
        Causes.attach(fromFallback, answered);
        return fromFallback;
    }
}
