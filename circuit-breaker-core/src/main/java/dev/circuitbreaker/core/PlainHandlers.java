package dev.circuitbreaker.core;

import org.jspecify.annotations.Nullable;

/** Handlers for core's own two kinds of fallback. The fallback is the context, so that a healthy call allocates nothing. */
final class PlainHandlers {
    private static final CallHandler<Object, @Nullable Object> NONE = new CallHandler<>() {};

    private static final CallHandler<CircuitBreaker.Call<?, ?>, @Nullable Object> FOR_REFUSALS = new CallHandler<>() {
        @Override
        public CircuitBreaker.@Nullable Call<?, ?> fallbackFor(
                CircuitBreaker.Call<?, ?> fallback, Throwable thrown, Cause cause) {
            return cause == Cause.REFUSED ? fallback : null;
        }
    };

    private static final CallHandler<CircuitBreaker.Fallback<?, ?>, @Nullable Object> FOR_FAILURES =
            new CallHandler<>() {
                @Override
                public CircuitBreaker.@Nullable Call<?, ?> fallbackFor(
                        CircuitBreaker.Fallback<?, ?> fallback, Throwable thrown, Cause cause) {
                    return cause.needsFallback() && thrown instanceof Exception exception
                            ? () -> fallback.call(exception)
                            : null;
                }
            };

    private PlainHandlers() {}

    static <R extends @Nullable Object> CallHandler<Object, R> none() {
        return typed(NONE);
    }

    static <R extends @Nullable Object> CallHandler<CircuitBreaker.Call<? extends R, ?>, R> forRefusals() {
        return typed(FOR_REFUSALS);
    }

    static <R extends @Nullable Object> CallHandler<CircuitBreaker.Fallback<? extends R, ?>, R> forFailures() {
        return typed(FOR_FAILURES);
    }

    @SuppressWarnings("unchecked") // They only pass on what their context returns.
    private static <C, R extends @Nullable Object> CallHandler<C, R> typed(CallHandler<?, ?> handler) {
        return (CallHandler<C, R>) handler;
    }
}
