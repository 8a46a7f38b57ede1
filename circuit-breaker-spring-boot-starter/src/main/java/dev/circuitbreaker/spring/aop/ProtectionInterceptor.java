package dev.circuitbreaker.spring.aop;

import static java.util.Objects.requireNonNull;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerRegistry;
import dev.circuitbreaker.core.Integration;
import dev.circuitbreaker.spring.aop.Declarations.Declaration;
import io.micrometer.observation.ObservationRegistry;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.Advisor;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.core.MethodClassKey;

/** Looks up the plan for a call and follows it. All resolving is done once a method. */
final class ProtectionInterceptor implements MethodInterceptor {
    private final Declarations declarations;
    private final BeanFactory beans;
    private final boolean observed;
    private final boolean ordered;
    private final Map<MethodClassKey, Plan> plans = new ConcurrentHashMap<>();
    /** Nearly every method is called through one proxy class, and is found here by identity. It is copied to add one. */
    private volatile IdentityHashMap<Method, Plan> firstPlans = new IdentityHashMap<>();

    ProtectionInterceptor(Declarations declarations, BeanFactory beans, boolean observed, boolean ordered) {
        this.declarations = declarations;
        this.beans = beans;
        this.observed = observed;
        this.ordered = ordered;
    }

    /** One layer, and those inside it. The outermost has a chain if the method has neighbours that matter. */
    private record Plan(
            Class<?> beanClass,
            CircuitBreaker own,
            @Nullable KeyExpression key,
            CallStyle.Caller caller,
            @Nullable Plan inner,
            @Nullable Chain chain) {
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
            plan = plan((ProxyMethodInvocation) call, beanClass);
        }
        if (plan.chain != null) {
            return plan.chain.run((ProxyMethodInvocation) call, call);
        }
        // The usual case is spelt out, since each level of calls uses up the compiler's depth of inlining.
        return plan.key == null && plan.inner == null ? plan.caller.call(plan.own, call) : plan.follow(call);
    }

    private Plan plan(ProxyMethodInvocation call, Class<?> beanClass) {
        Method method = call.getMethod();
        MethodClassKey key = new MethodClassKey(method, beanClass);
        Plan plan = plans.get(key);
        if (plan == null) {
            Declaration declared = requireNonNull(declarations.find(method, beanClass));
            List<Object> advice = Chain.adviceFor(Chain.advisorsOf(call), method, beanClass);
            Chain chain =
                    new Chain(beanClass, all -> arrange(declared, beanClass, Chain.adviceFor(all, method, beanClass)));
            plan = plan(declared, 0, beanClass, inside(advice).stream().anyMatch(Placement::matters) ? chain : null);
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

    private Plan plan(Declaration declared, int depth, Class<?> beanClass, @Nullable Chain chain) {
        Declarations.Layer layer = declared.layers().get(depth);
        IdentityHashMap<Fallback, Chain> advised = new IdentityHashMap<>();
        for (Fallback fallback : layer.fallbacks().all()) {
            FallbackAdvice own = FallbackAdvice.of(fallback.method());
            // Another bean's fallback gets its advice from that bean's proxy.
            if (fallback.bean() == null && own.reachable() && !own.libraries().isEmpty()) {
                Declaration protection = declarations.isCircle(declared, fallback) ? null : declarations.find(fallback);
                advised.put(fallback, fallbackChain(fallback.method(), own, protection, beanClass));
            }
        }
        Fallbacks.Runner runner = (fallback, call) -> {
            Chain its = advised.get(fallback);
            return its == null ? call.proceed() : its.run((ProxyMethodInvocation) Invocation.originOf(call), call);
        };
        ObservationRegistry observations =
                observed ? beans.getBeanProvider(ObservationRegistry.class).getIfAvailable() : null;
        return new Plan(
                beanClass,
                beans.getBean(CircuitBreakerRegistry.class).get(layer.name()),
                layer.key(),
                declared.style().with(layer.fallbacks(), runner, observations),
                depth + 1 < declared.layers().size() ? plan(declared, depth + 1, beanClass, null) : null,
                chain);
    }

    private Chain fallbackChain(Method method, FallbackAdvice own, @Nullable Declaration protection, Class<?> type) {
        return new Chain(type, advisors -> {
            List<Advisor> wanted = advisors.stream()
                    .filter(it -> it instanceof ProtectionAdvisor ? protection != null : own.includes(it))
                    .toList();
            List<Object> advice = Chain.adviceFor(wanted, method, type);
            if (protection == null) {
                return advice;
            }
            List<Object> all = new ArrayList<>(advice.subList(0, Math.max(0, advice.indexOf(this))));
            all.addAll(arrange(protection, type, advice));
            return all;
        });
    }

    /** Returns the breaker and the advice inside it, as they are to run. */
    private List<Object> arrange(Declaration declared, Class<?> beanClass, List<Object> advice) {
        return new Placement(declared, ordered).arrange(plan(declared, 0, beanClass, null)::follow, inside(advice));
    }

    private List<Object> inside(List<Object> advice) {
        return advice.subList(advice.indexOf(this) + 1, advice.size());
    }
}
