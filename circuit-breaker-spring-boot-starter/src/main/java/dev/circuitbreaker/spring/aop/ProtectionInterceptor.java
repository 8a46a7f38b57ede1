package dev.circuitbreaker.spring.aop;

import static java.util.Objects.requireNonNull;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerRegistry;
import dev.circuitbreaker.spring.aop.Declarations.Declaration;
import java.lang.reflect.Method;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.core.MethodClassKey;

/** Looks up the plan for a call and follows it. All resolving is done once a method. */
final class ProtectionInterceptor implements MethodInterceptor {
    private final Declarations declarations;
    private final Supplier<CircuitBreakerRegistry> registry;
    private final Map<MethodClassKey, Plan> plans = new ConcurrentHashMap<>();
    /** Nearly every method is called on one class only, and is found here without building a key. */
    private final Map<Method, Plan> firstPlans = new ConcurrentHashMap<>();

    ProtectionInterceptor(Declarations declarations, Supplier<CircuitBreakerRegistry> registry) {
        this.declarations = declarations;
        this.registry = registry;
    }

    private record Plan(
            Class<?> beanClass,
            CircuitBreakerRegistry registry,
            CircuitBreaker own,
            @Nullable KeyExpression key,
            CallStyle.Caller caller) {
        CircuitBreaker breakerFor(MethodInvocation call) {
            return key == null ? own : registry.get(own.getName(), key.evaluate(call.getArguments()));
        }
    }

    @Override
    public @Nullable Object invoke(MethodInvocation call) throws Throwable {
        Class<?> beanClass = requireNonNull(call.getThis()).getClass();
        Plan plan = firstPlans.get(call.getMethod());
        if (plan == null || plan.beanClass != beanClass) {
            plan = plan(call.getMethod(), beanClass);
        }
        return plan.caller.call(plan.breakerFor(call), call);
    }

    private Plan plan(Method method, Class<?> beanClass) {
        MethodClassKey key = new MethodClassKey(method, beanClass);
        Plan plan = plans.get(key);
        if (plan == null) {
            Declaration declared = requireNonNull(declarations.find(method, beanClass));
            CircuitBreakerRegistry breakers = registry.get();
            plan = new Plan(
                    beanClass,
                    breakers,
                    breakers.get(declared.name()),
                    declared.key(),
                    declared.style().with(declared.fallbacks()));
            plans.put(key, plan);
            firstPlans.putIfAbsent(method, plan);
        }
        return plan;
    }
}
