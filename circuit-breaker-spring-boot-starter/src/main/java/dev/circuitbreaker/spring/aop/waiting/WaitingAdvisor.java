package dev.circuitbreaker.spring.aop.waiting;

import static java.util.Objects.requireNonNull;

import dev.circuitbreaker.core.engine.Body;
import dev.circuitbreaker.spring.CanWait;
import dev.circuitbreaker.spring.aop.read.Methods;
import java.lang.reflect.Method;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.support.StaticMethodMatcherPointcutAdvisor;
import org.springframework.context.SmartLifecycle;

/**
 * Internal. Runs each {@link CanWait} method as background work. Matching a class checks it.
 *
 * <p>It ends the waits in the phase in which the message containers stop. Any sooner, they would deliver a message again and
 * again until its broker gave it up.
 */
public final class WaitingAdvisor extends StaticMethodMatcherPointcutAdvisor implements SmartLifecycle {
    private final WaitingMethods methods;

    /** It goes outside nearly all other advice, so that a try has a transaction of its own and a wait has none. */
    public WaitingAdvisor(WaitingMethods methods) {
        this.methods = methods;
        setOrder(HIGHEST_PRECEDENCE + 100);
        setAdvice((MethodInterceptor) this::invoke);
        setClassFilter(type -> !methods.of(type).isEmpty());
    }

    @Override
    public boolean matches(Method method, Class<?> type) {
        return find(method, type) != null;
    }

    private WaitingMethods.@Nullable Declared find(Method method, Class<?> type) {
        return methods.of(type).get(Methods.implementation(method, type));
    }

    private @Nullable Object invoke(MethodInvocation call) {
        var declared = requireNonNull(
                find(call.getMethod(), requireNonNull(call.getThis()).getClass()));
        // Each try needs the rest of the chain, and its own copy of the arguments' array.
        Body<@Nullable Object> body =
                () -> ((ProxyMethodInvocation) call).invocableClone().proceed();
        Item item = Item.current();
        return item == null ? declared.work().run(body) : item.run(declared, body);
    }

    @Override
    public void start() {
        methods.shutdown.cancel();
    }

    @Override
    public void stop() {
        methods.shutdown.begin();
    }

    @Override
    public boolean isRunning() {
        return !methods.shutdown.hasBegun();
    }
}
