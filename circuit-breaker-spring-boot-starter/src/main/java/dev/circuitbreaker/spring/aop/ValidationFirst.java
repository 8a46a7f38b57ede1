package dev.circuitbreaker.spring.aop;

import java.lang.reflect.Method;
import java.util.function.BiPredicate;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.Advisor;
import org.springframework.aop.PointcutAdvisor;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.support.ComposablePointcut;
import org.springframework.aop.support.DefaultPointcutAdvisor;
import org.springframework.aop.support.StaticMethodMatcher;
import org.springframework.validation.beanvalidation.MethodValidationInterceptor;

/**
 * Has a protected method's arguments validated before its breaker is asked. Spring appends validation to a proxy's chain
 * whatever the order, so it is moved here. A constraint on the result judges the dependency, and stays inside.
 */
final class ValidationFirst {
    private ValidationFirst() {}

    static void arrange(Advised proxy, Declarations declarations) {
        int breaker = ProtectionAdvisor.indexIn(proxy);
        Advisor[] chain = proxy.getAdvisors();
        for (int i = breaker + 1; i < chain.length && !proxy.isFrozen(); i++) {
            if (chain[i] instanceof PointcutAdvisor found
                    && found.getAdvice() instanceof MethodValidationInterceptor validator) {
                BiPredicate<Method, Class<?>> guarded = (method, type) -> declarations.find(method, type) != null;
                BiPredicate<Method, Class<?>> result = (method, type) -> Methods.hasAny(
                        Methods.implementation(method, type),
                        "jakarta.validation.Constraint",
                        "jakarta.validation.Valid");
                BiPredicate<Method, Class<?>> moved = guarded.and(result.negate());
                proxy.replaceAdvisor(found, narrowed(found, moved.negate(), validator));
                proxy.addAdvisor(breaker, narrowed(found, moved, validator));
                proxy.addAdvisor(breaker, narrowed(found, guarded.and(result), call -> argumentsOnly(validator, call)));
                return;
            }
        }
    }

    private static Advisor narrowed(
            PointcutAdvisor original, BiPredicate<Method, Class<?>> test, MethodInterceptor advice) {
        var matcher = new StaticMethodMatcher() {
            @Override
            public boolean matches(Method method, Class<?> type) {
                return test.test(method, type);
            }
        };
        return new DefaultPointcutAdvisor(new ComposablePointcut(original.getPointcut()).intersection(matcher), advice);
    }

    private static @Nullable Object argumentsOnly(MethodInterceptor validator, MethodInvocation call) throws Throwable {
        try {
            validator.invoke(new Invocation(
                    call.getThis(), call.getMethod(), call.getArguments().clone(), () -> {
                        throw new Accepted();
                    }));
        } catch (Accepted expected) {
            // The validator got as far as making the call.
        }
        return call.proceed();
    }

    private static final class Accepted extends RuntimeException {
        Accepted() {
            super(null, null, false, false);
        }
    }
}
