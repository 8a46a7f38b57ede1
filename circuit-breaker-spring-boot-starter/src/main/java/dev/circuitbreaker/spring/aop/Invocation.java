package dev.circuitbreaker.spring.aop;

import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Method;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;

/** A call that comes from us and not from a proxy: of a fallback, or of the next breaker in. It can proceed many times. */
final class Invocation implements MethodInvocation {
    private final @Nullable Object target;
    private final Method method;
    private final Object[] arguments;
    private final Body body;

    interface Body {
        @Nullable
        Object call() throws Throwable;
    }

    Invocation(MethodInvocation like, Body body) {
        this(like.getThis(), like.getMethod(), like.getArguments(), body);
    }

    Invocation(@Nullable Object target, Method method, Object[] arguments, Body body) {
        this.target = target;
        this.method = method;
        this.arguments = arguments;
        this.body = body;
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
}
