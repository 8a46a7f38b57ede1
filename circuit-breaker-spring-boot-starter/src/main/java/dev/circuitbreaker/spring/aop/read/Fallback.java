package dev.circuitbreaker.spring.aop.read;

import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Internal. One fallback method.
 *
 * @param holder the class of the bean that has it
 * @param arguments how many of the call's arguments it takes: all or none
 * @param exception the type of its last parameter, if it takes an exception
 * @param suspends whether it is a Kotlin suspending function, which Spring calls for us and returns as a publisher
 * @param bean where it lives, if not on the called object
 */
public record Fallback(
        Method method,
        Class<?> holder,
        int arguments,
        @Nullable Class<?> exception,
        boolean suspends,
        @Nullable Supplier<Object> bean) {

    public boolean isCatchAll() {
        return exception == Throwable.class || exception == Exception.class || exception == RuntimeException.class;
    }

    /** Returns its arguments, from those of the call that it answers. */
    public Object[] argumentsFrom(Object[] given, Throwable cause) {
        Object[] values = Arrays.copyOf(given, method.getParameterCount());
        if (exception != null) {
            values[arguments] = cause;
        }
        if (suspends) {
            values[values.length - 1] = given[given.length - 1];
        }
        return values;
    }
}
