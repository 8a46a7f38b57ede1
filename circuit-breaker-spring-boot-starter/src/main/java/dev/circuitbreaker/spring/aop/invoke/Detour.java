package dev.circuitbreaker.spring.aop.invoke;

import org.jspecify.annotations.Nullable;

/** Leaves another library's advice without giving it a result. It never reaches the application's caller. */
final class Detour extends Exception {
    private static final long serialVersionUID = 1;

    /** The call that {@link #result} is for, if there is one. */
    final transient @Nullable Object call;

    final transient @Nullable Object result;

    Detour(@Nullable Object call, @Nullable Object result) {
        super("The circuit breaker has no value for the cache", null, false, false);
        this.call = call;
        this.result = result;
    }
}
