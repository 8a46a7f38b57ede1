package dev.circuitbreaker.spring.aop;

import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.function.Supplier;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.support.AopUtils;

/**
 * One fallback method.
 *
 * @param holder the class of the bean that has it
 * @param arguments how many of the call's arguments it takes: all or none
 * @param exception the type of its last parameter, if it takes an exception
 * @param suspends whether it is a Kotlin suspending function, which Spring calls for us and returns as a publisher
 * @param bean where it lives, if not on the called object
 */
record Fallback(
        Method method,
        Class<?> holder,
        int arguments,
        @Nullable Class<?> exception,
        boolean suspends,
        @Nullable Supplier<Object> bean) {

    boolean isCatchAll() {
        return exception == Throwable.class || exception == Exception.class || exception == RuntimeException.class;
    }

    /** Returns the call of it that answers a protected method's call. That throws what the fallback throws. */
    MethodInvocation answering(MethodInvocation call, Throwable cause) {
        Object[] given = call.getArguments();
        Object[] values = Arrays.copyOf(given, method.getParameterCount());
        if (exception != null) {
            values[arguments] = cause;
        }
        if (suspends) {
            values[values.length - 1] = given[given.length - 1];
        }
        Object target = bean == null ? call.getThis() : bean.get();
        return new Invocation(
                call, target, method, values, () -> AopUtils.invokeJoinpointUsingReflection(target, method, values));
    }
}
