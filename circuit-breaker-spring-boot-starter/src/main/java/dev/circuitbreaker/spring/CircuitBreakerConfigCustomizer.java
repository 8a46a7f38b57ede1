package dev.circuitbreaker.spring;

import dev.circuitbreaker.core.CircuitBreakerConfig;

/**
 * A bean that adjusts breaker settings in code. Use it for settings that YAML cannot express, such as
 * {@code recordResult}. It runs after the properties are applied, so it overrides them.
 */
@FunctionalInterface
public interface CircuitBreakerConfigCustomizer {
    /**
     * Adjusts the settings of one breaker. This is called for every name.
     *
     * @param name the breaker's name
     * @param builder the settings so far
     */
    void customize(String name, CircuitBreakerConfig.Builder builder);
}
