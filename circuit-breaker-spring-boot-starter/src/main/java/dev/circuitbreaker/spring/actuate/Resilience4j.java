package dev.circuitbreaker.spring.actuate;

import org.jspecify.annotations.Nullable;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.core.type.AnnotatedTypeMetadata;
import org.springframework.util.ClassUtils;

/** Matches beside Resilience4j's starter. That has an endpoint and a health contributor with our names, so we take others. */
final class Resilience4j implements Condition {
    private static final String ENDPOINT = ".circuitbreaker.monitoring.endpoint.CircuitBreakerEndpoint";
    static final String ON_BOOT_3 = "io.github.resilience4j.springboot3" + ENDPOINT;
    static final String ON_BOOT_4 = "io.github.resilience4j.springboot" + ENDPOINT;

    static boolean isIn(@Nullable ClassLoader loader) {
        return ClassUtils.isPresent(ON_BOOT_3, loader) || ClassUtils.isPresent(ON_BOOT_4, loader);
    }

    @Override
    public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
        return isIn(context.getClassLoader());
    }
}
