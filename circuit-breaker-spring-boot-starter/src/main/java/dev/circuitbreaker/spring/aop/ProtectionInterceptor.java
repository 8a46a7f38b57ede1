package dev.circuitbreaker.spring.aop;

import static java.util.Objects.requireNonNull;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerRegistry;
import dev.circuitbreaker.core.Integration;
import dev.circuitbreaker.spring.aop.Declarations.Declaration;
import io.micrometer.observation.ObservationRegistry;
import java.lang.reflect.Method;
import java.util.IdentityHashMap;
import java.util.List;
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
    private final Supplier<@Nullable ObservationRegistry> observations;
    private final Map<MethodClassKey, Plan> plans = new ConcurrentHashMap<>();
    /** Nearly every method is called through one proxy class, and is found here by identity. It is copied to add one. */
    private volatile IdentityHashMap<Method, Plan> firstPlans = new IdentityHashMap<>();

    ProtectionInterceptor(
            Declarations declarations,
            Supplier<CircuitBreakerRegistry> registry,
            Supplier<@Nullable ObservationRegistry> observations) {
        this.observations = observations;
        this.declarations = declarations;
        this.registry = registry;
    }

    /** One layer, and those inside it. */
    private record Plan(
            Class<?> beanClass,
            CircuitBreaker own,
            @Nullable KeyExpression key,
            CallStyle.Caller caller,
            @Nullable Plan inner) {
        @Nullable
        Object follow(MethodInvocation call) throws Throwable {
            CircuitBreaker breaker = key == null ? own : Integration.forKey(own, key.evaluate(call.getArguments()));
            Plan next = inner;
            return caller.call(breaker, next == null ? call : new Invocation(call, () -> next.follow(call)));
        }
    }

    @Override
    public @Nullable Object invoke(MethodInvocation call) throws Throwable {
        Class<?> beanClass = requireNonNull(call.getThis()).getClass();
        Plan plan = firstPlans.get(call.getMethod());
        if (plan == null || plan.beanClass != beanClass) {
            plan = plan(call.getMethod(), beanClass);
        }
        // The usual case is spelt out, since each level of calls uses up the compiler's depth of inlining.
        return plan.key == null && plan.inner == null ? plan.caller.call(plan.own, call) : plan.follow(call);
    }

    private Plan plan(Method method, Class<?> beanClass) {
        MethodClassKey key = new MethodClassKey(method, beanClass);
        Plan plan = plans.get(key);
        if (plan == null) {
            plan = plan(requireNonNull(declarations.find(method, beanClass)), 0, beanClass);
            plans.put(key, plan);
            remember(method, plan);
        }
        return plan;
    }

    private synchronized void remember(Method method, Plan plan) {
        IdentityHashMap<Method, Plan> copy = new IdentityHashMap<>(firstPlans);
        copy.putIfAbsent(method, plan);
        firstPlans = copy;
    }

    private Plan plan(Declaration declared, int depth, Class<?> beanClass) {
        Declarations.Layer layer = declared.layers().get(depth);
        // Another bean's fallback is protected by that bean's proxy.
        List<Fallback> annotated = layer.fallbacks().all().stream()
                .filter(it ->
                        it.bean() == null && declarations.find(it) != null && !declarations.isCircle(declared, it))
                .toList();
        Fallbacks fallbacks = layer.fallbacks()
                .runBy((fallback, call) -> annotated.contains(fallback) ? invoke(call) : call.proceed());
        return new Plan(
                beanClass,
                registry.get().get(layer.name()),
                layer.key(),
                declared.style().with(fallbacks, observations.get()),
                depth + 1 < declared.layers().size() ? plan(declared, depth + 1, beanClass) : null);
    }
}
