package dev.circuitbreaker.spring.cloud;

import dev.circuitbreaker.core.CallHandler;
import dev.circuitbreaker.core.CallHandler.Cause;
import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.Ending;
import dev.circuitbreaker.spring.setup.ExceptionLists;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Spring Cloud's API promises that a fallback gets every exception. The fallback is the context. */
record CloudFallback<R>(CircuitBreaker breaker) implements CallHandler<Function<Throwable, ? extends R>, R> {
    @Override
    public CircuitBreaker.@Nullable Call<R, ?> fallbackFor(
            @Nullable Function<Throwable, ? extends R> fallback, Throwable thrown, Cause cause) {
        return fallback == null ? null : () -> fallback.apply(CallerLeft.unwrap(thrown));
    }

    @Override
    public Ending endingOfThrown(Function<Throwable, ? extends R> fallback, Throwable thrown) {
        Throwable own = CallerLeft.unwrap(thrown);
        return own == thrown || ExceptionLists.isListed(breaker, own) ? new Ending.Threw(own) : Ending.Known.UNRELATED;
    }
}
