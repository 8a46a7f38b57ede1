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
        Object[] values = call.getArguments();
        if (exception != null) {
            values = Arrays.copyOf(values, arguments + 1);
            values[arguments] = cause;
        } else if (values.length != arguments) {
            values = Arrays.copyOf(values, arguments);
        }
        if (suspends) {
            values = Arrays.copyOf(values, values.length + 1);
            values[values.length - 1] = call.getArguments()[call.getArguments().length - 1];
        }
        Object target = bean == null ? call.getThis() : bean.get();
        Object[] given = values;
        return new Invocation(
                call, target, method, given, () -> AopUtils.invokeJoinpointUsingReflection(target, method, given));
    }
}
