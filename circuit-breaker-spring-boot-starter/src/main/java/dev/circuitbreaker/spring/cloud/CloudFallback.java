package dev.circuitbreaker.spring.cloud;

import dev.circuitbreaker.core.CallHandler;
import dev.circuitbreaker.core.CircuitBreaker;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Spring Cloud's API promises that a fallback gets every exception. The fallback is the context. */
final class CloudFallback<R> implements CallHandler<Function<Throwable, ? extends R>, R> {
    @Override
    public CircuitBreaker.@Nullable Call<R, ?> fallbackFor(
            @Nullable Function<Throwable, ? extends R> fallback, Throwable thrown, Cause cause) {
        return fallback == null ? null : () -> fallback.apply(thrown);
    }
}
