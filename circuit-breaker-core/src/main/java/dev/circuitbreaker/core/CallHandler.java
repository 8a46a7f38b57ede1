package dev.circuitbreaker.core;

import org.jspecify.annotations.Nullable;

/**
 * Internal. Adapts protected calls to a framework: it chooses their fallbacks, and says what the breaker is to judge. One
 * handler serves many calls, and each call brings its own context.
 *
 * @param <C> the context of one call
 * @param <R> what the call and its fallbacks return
 * @see Integration
 */
public interface CallHandler<C, R extends @Nullable Object> {

    /** Runs an operation that is some other object than a {@link CircuitBreaker.Call}, which then need not be made. */
    interface Runner<O, R extends @Nullable Object> {
        R run(O operation) throws Throwable;
    }

    /** Why a call has no result. */
    enum Cause {
        /** This breaker refused, so the call was not made. */
        REFUSED,
        /** This breaker's call timeout ended the call, as a failure. */
        TIMED_OUT,
        /** The call threw something that counted as a failure. */
        FAILED,
        /** The call threw the refusal of a breaker further in, which is ignored. */
        REFUSED_INSIDE,
        /** The call threw something else that is ignored. */
        IGNORED,
        /** The call threw something that counted as a success. */
        ANSWERED;

        /** {@return whether a fallback that takes any exception should answer} */
        public boolean needsFallback() {
            return this != IGNORED && this != ANSWERED;
        }
    }

    /**
     * Chooses the fallback for a call that has no result.
     *
     * @param context the call's context
     * @param thrown the refusal, or what the call threw
     * @param cause how that counted
     * @return the code that answers in the call's place, or null to pass {@code thrown} on to the caller
     */
    default CircuitBreaker.@Nullable Call<? extends R, ?> fallbackFor(C context, Throwable thrown, Cause cause) {
        return null;
    }

    /** Returns what to judge in place of a call's value, or null to judge the value. The caller still gets the value. */
    default @Nullable Ending endingOf(C context, @Nullable Object value) {
        return null;
    }

    /** Returns what to judge for a call that threw. The caller still gets that exception. */
    default Ending endingOfThrown(C context, Throwable thrown) {
        return new Ending.Threw(thrown);
    }

    /**
     * Hears how the value of a call was judged.
     *
     * @param context the call's context
     * @param outcome how the value counts
     */
    default void judged(C context, Outcome outcome) {}
}
