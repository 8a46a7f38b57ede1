package dev.circuitbreaker.spring.aop;

import dev.circuitbreaker.core.CircuitBreaker;
import java.lang.reflect.Method;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Future;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.core.KotlinDetector;
import org.springframework.core.ReactiveAdapterRegistry;
import org.springframework.core.ResolvableType;

/** How a method delivers its outcome. Each style takes a permit, has the outcome classified and reports once. */
interface CallStyle {
    @Nullable
    Object call(MethodInvocation call, CircuitBreaker breaker, Fallbacks fallbacks) throws Throwable;

    static CallStyle of(Method method, Class<?> owner) {
        Class<?> returned = ResolvableType.forMethodReturnType(method, owner).resolve(method.getReturnType());
        if (Future.class.isAssignableFrom(returned)
                || CompletionStage.class.isAssignableFrom(returned)
                || KotlinDetector.isSuspendingFunction(method)
                || ReactiveAdapterRegistry.getSharedInstance().getAdapter(returned) != null) {
            throw Methods.mistake(
                    method,
                    "it returns a " + returned.getSimpleName() + " before its outcome is known",
                    "Protect the blocking method that does the work");
        }
        return new BlockingStyle(returned == void.class);
    }
}
