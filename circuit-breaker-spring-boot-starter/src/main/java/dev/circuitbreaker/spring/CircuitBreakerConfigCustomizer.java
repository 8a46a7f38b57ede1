package dev.circuitbreaker.spring;

import dev.circuitbreaker.core.CircuitBreakerConfig;

/** A bean that sets what YAML cannot, such as {@code recordResult}. It runs after the properties, and so wins. */
@FunctionalInterface
public interface CircuitBreakerConfigCustomizer {
    /** Adjusts the settings of the breaker called {@code name}. It is asked about every name. */
    void customize(String name, CircuitBreakerConfig.Builder builder);
}
