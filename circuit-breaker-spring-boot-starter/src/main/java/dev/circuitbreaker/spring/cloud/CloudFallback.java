package dev.circuitbreaker.spring.cloud;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.engine.Body;
import dev.circuitbreaker.core.engine.Cause;
import dev.circuitbreaker.core.engine.Ending;
import dev.circuitbreaker.core.engine.Operation;
import dev.circuitbreaker.spring.setup.ExceptionLists;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Spring Cloud's API promises that a fallback gets every exception. */
record CloudFallback<R>(
        CircuitBreaker breaker,
        Supplier<? extends R> body,
        @Nullable Function<Throwable, ? extends R> fallback) implements Operation<R> {
    @Override
    public R call() {
        return body.get();
    }

    @Override
    public @Nullable Body<R> fallbackFor(Throwable thrown, Cause cause) {
        return fallback == null ? null : () -> fallback.apply(CallerLeft.unwrap(thrown));
    }

    @Override
    public Ending endingOfThrown(Throwable thrown) {
        Throwable own = CallerLeft.unwrap(thrown);
        return own == thrown || ExceptionLists.isListed(breaker, own) ? new Ending.Threw(own) : Ending.Known.UNRELATED;
    }
}
