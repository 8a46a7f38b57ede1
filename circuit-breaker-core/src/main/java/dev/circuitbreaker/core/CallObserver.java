package dev.circuitbreaker.core;

import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Internal. Hears of each call that was refused, timed out or went to a fallback, so that it can mark the caller's trace.
 * It never hears of other calls.
 */
public interface CallObserver {
    /** {@return the trace of the current thread, or null} It is asked as a future starts, which may end elsewhere. */
    @Nullable
    Object currentTrace();

    /** Runs code with a trace as the thread's current one. */
    <T extends @Nullable Object> T inTrace(Object trace, Supplier<T> code);

    /**
     * Marks a trace. An exception from here is logged, and does not affect the call.
     *
     * @param trace the trace of the call
     * @param name the name of the breaker
     * @param thrown the refusal, the timeout, or what the call threw
     * @param cause how that counted
     * @param fallback whether a fallback is answering
     */
    void mark(Object trace, String name, Throwable thrown, CallHandler.Cause cause, boolean fallback);
}
