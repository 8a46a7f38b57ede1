package dev.circuitbreaker.spring.aop;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.Permit;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;

/** The outcome is what the method returns or throws. */
record BlockingStyle(boolean isVoid) implements CallStyle {
    @Override
    public @Nullable Object call(MethodInvocation call, CircuitBreaker breaker, Fallbacks fallbacks) throws Throwable {
        Permit permit = breaker.tryAcquire();
        if (permit == null) {
            Fallback fallback = fallbacks.forRefusal();
            if (fallback == null) {
                throw breaker.refusal();
            }
            return answer(call, breaker, fallback, fallback.exception() == null ? null : breaker.refusal());
        }
        Object result;
        try {
            result = call.proceed();
        } catch (Throwable thrown) {
            Fallback fallback = fallbacks.forThrown(thrown, permit.threw(thrown));
            if (fallback == null) {
                throw thrown;
            }
            return answer(call, breaker, fallback, thrown);
        }
        if (isVoid) {
            permit.success();
        } else {
            permit.returned(result);
        }
        return result;
    }

    /** A null cause stands for a refusal whose exception nobody has needed yet. */
    private static @Nullable Object answer(
            MethodInvocation call, CircuitBreaker breaker, Fallback fallback, @Nullable Throwable cause)
            throws Throwable {
        try {
            Object answer = fallback.invoke(call, cause);
            breaker.recordFallback();
            return answer;
        } catch (Throwable thrown) {
            throw Fallback.attach(thrown, cause == null ? breaker.refusal() : cause);
        }
    }
}
