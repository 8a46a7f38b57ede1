package dev.circuitbreaker.spring.aop.invoke;

import static java.util.Objects.requireNonNull;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerRegistry;
import dev.circuitbreaker.core.engine.Gate;
import dev.circuitbreaker.spring.aop.read.Declarations;
import dev.circuitbreaker.spring.aop.read.Declarations.Declaration;
import dev.circuitbreaker.spring.aop.read.Fallback;
import dev.circuitbreaker.spring.aop.read.FallbackAdvice;
import dev.circuitbreaker.spring.aop.read.KeyExpression;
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

/** Internal. Looks up the plan for a call and follows it. All resolving is done once a method. */
public final class ProtectionInterceptor implements MethodInterceptor {
    private final Declarations declarations;
    private final BeanFactory beans;
    private final boolean observed;
    private final boolean ordered;

    /** By the class of the bean, and then by method. */
    private final Map<Class<?>, Map<Method, Plan>> plans = new ConcurrentHashMap<>();

    public ProtectionInterceptor(Declarations declarations, BeanFactory beans, boolean observed, boolean ordered) {
        this.declarations = declarations;
        this.beans = beans;
        this.observed = observed;
        this.ordered = ordered;
    }

    /** One layer, and those inside it. The outermost has a chain if the method has neighbours that matter. */
    private record Plan(
            CircuitBreaker own,
            @Nullable KeyExpression key,
            MethodCall.Site<?> site,
            @Nullable Plan inner,
            @Nullable Chain chain) {
        @Nullable
        Object follow(MethodInvocation call) throws Throwable {
            Gate gate =
                    key == null ? Gate.of(own) : Gate.of(own).service().keys().get(key.evaluate(call.getArguments()));
            Plan next = inner;
            return run(gate, site, next == null ? call : new Invocation(call, () -> next.follow(call)));
        }

        private static <R extends @Nullable Object> @Nullable Object run(
                Gate gate, MethodCall.Site<R> site, MethodInvocation call) throws Throwable {
            return site.style().run(gate, new MethodCall<>(site, call), site.observations());
        }
    }

    @Override
    public @Nullable Object invoke(MethodInvocation call) throws Throwable {
        Class<?> beanClass = requireNonNull(call.getThis()).getClass();
        Map<Method, Plan> byMethod = plans.get(beanClass);
        Plan plan = byMethod == null ? null : byMethod.get(call.getMethod());
        if (plan == null) {
            // Not computeIfAbsent: making a plan can make beans, which may make protected calls.
            plan = plan((ProxyMethodInvocation) call, beanClass);
            plans.computeIfAbsent(beanClass, unused -> new ConcurrentHashMap<>())
                    .put(call.getMethod(), plan);
        }
        return plan.chain == null ? plan.follow(call) : plan.chain.run((ProxyMethodInvocation) call, call);
    }

    private Plan plan(ProxyMethodInvocation call, Class<?> beanClass) {
        Method method = call.getMethod();
        Declaration declared = requireNonNull(declarations.find(method, beanClass));
        List<Object> advice = Chain.adviceFor(Chain.advisorsOf(call), method, beanClass);
        Chain chain =
                new Chain(beanClass, all -> arrange(declared, beanClass, Chain.adviceFor(all, method, beanClass)));
        return plan(declared, 0, beanClass, inside(advice).stream().anyMatch(Placement::matters) ? chain : null);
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
        ObservationRegistry observations =
                observed ? beans.getBeanProvider(ObservationRegistry.class).getIfAvailable() : null;
        return new Plan(
                beans.getBean(CircuitBreakerRegistry.class).get(layer.name()),
                layer.key(),
                new MethodCall.Site<>(
                        CallStyle.of(declared.delivery()),
                        layer.fallbacks(),
                        advised,
                        observations,
                        layer.idempotent(),
                        declared.layers().stream().anyMatch(Declarations.Layer::idempotent)),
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
