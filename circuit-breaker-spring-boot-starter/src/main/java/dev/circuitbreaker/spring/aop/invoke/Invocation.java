package dev.circuitbreaker.spring.aop.invoke;

import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Method;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.aop.framework.Advised;
import org.springframework.aop.interceptor.ExposeInvocationInterceptor;

/** A call that comes from us and not from a proxy: of a fallback, or of the next breaker in. It can proceed many times. */
final class Invocation implements MethodInvocation {
    private final MethodInvocation origin;
    private final @Nullable Object target;
    private final Method method;
    private final Object[] arguments;
    private final Step body;

    /** What {@link #proceed} does. */
    interface Step {
        @Nullable
        Object call() throws Throwable;
    }

    Invocation(MethodInvocation like, Step body) {
        this(like, like.getThis(), like.getMethod(), like.getArguments(), body);
    }

    Invocation(MethodInvocation cause, @Nullable Object target, Method method, Object[] arguments, Step body) {
        this.origin = originOf(cause);
        this.target = target;
        this.method = method;
        this.arguments = arguments;
        this.body = body;
    }

    /** Returns the call through a proxy that led to this one. */
    static MethodInvocation originOf(MethodInvocation call) {
        return call instanceof Invocation ours ? ours.origin : call;
    }

    @Override
    public @Nullable Object proceed() throws Throwable {
        return body.call();
    }

    @Override
    public @Nullable Object getThis() {
        return target;
    }

    @Override
    public Method getMethod() {
        return method;
    }

    @Override
    public Object[] getArguments() {
        return arguments;
    }

    @Override
    public AccessibleObject getStaticPart() {
        return method;
    }

    /** Advice further in needs an invocation that has not been used, and may look it up on what is another thread by now. */
    static @Nullable Object proceedAgain(MethodInvocation call) throws Throwable {
        return call instanceof ProxyMethodInvocation chain
                        && !(chain.getProxy() instanceof Advised proxy && proxy.getAdvisorCount() == 1)
                ? ExposeInvocationInterceptor.INSTANCE.invoke(chain.invocableClone())
                : call.proceed();
    }
}
