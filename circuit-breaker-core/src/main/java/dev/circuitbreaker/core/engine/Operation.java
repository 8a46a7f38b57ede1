package dev.circuitbreaker.core.engine;

import dev.circuitbreaker.core.Outcome;
import java.lang.reflect.Method;
import org.jspecify.annotations.Nullable;

/**
 * What one caller wants done: the body to protect, and optionally its fallbacks and its own reading of the result.
 *
 * @param <R> what the body and its fallbacks return: a value, a stage or a publisher
 */
@FunctionalInterface
public interface Operation<R extends @Nullable Object> extends Body<R> {
    /** Returns the code that answers in place of a call with no result, or null to pass {@code thrown} on to the caller. */
    default @Nullable Body<? extends R> fallbackFor(Throwable thrown, Cause cause) {
        return null;
    }

    /** Returns what to judge for a call that gave a value. The caller still gets the value. */
    default Ending endingOf(@Nullable Object value) {
        return new Ending.Returned(value);
    }

    /** Returns what to judge for a call that threw. The caller still gets that exception. */
    default Ending endingOfThrown(Throwable thrown) {
        return new Ending.Threw(thrown);
    }

    /** Hears why a call has no result, before any fallback is chosen. */
    default void failed(Cause cause) {}

    /** Hears how a value was judged. */
    default void judged(Outcome outcome) {}

    /** Returns whether the body is safe to run again, so that a failure is retried. */
    default boolean isIdempotent() {
        return false;
    }

    /** Returns whether the body is this method, with its other advice. */
    default boolean calls(Method method) {
        return false;
    }

    /** Returns whether it is still safe after what the latest try has done, such as using up a stream. It must not block. */
    default boolean canRunAgain() {
        return true;
    }

    /** Releases a bad value that another try has replaced, since its caller never will. */
    default void discard(@Nullable Object value) {
        Attempts.close(value);
    }
}
