package dev.circuitbreaker.core.engine;

import org.jspecify.annotations.Nullable;

/** Code that gives a result, or throws anything. */
@FunctionalInterface
public interface Body<R extends @Nullable Object> {
    R call() throws Throwable;
}
