package dev.circuitbreaker.spring.actuate;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerRegistry;
import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.core.engine.Gate;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.TreeMap;
import org.springframework.boot.actuate.autoconfigure.health.ConditionalOnEnabledHealthIndicator;
import org.springframework.boot.actuate.health.Health;
import org.springframework.boot.actuate.health.HealthIndicator;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;

/**
 * Lists the states, and is always up: a failing dependency would otherwise take every instance out of the load balancer
 * at once, and with it the traffic needed to recover. Boot 4 moved the health types, and a contributor's name is its
 * bean's, so there is a bean for each line and name.
 */
@Configuration(proxyBeanMethods = false)
class HealthConfiguration {
    private static Map<String, Object> details(CircuitBreakerRegistry registry) {
        Map<String, Object> details = new LinkedHashMap<>(registry.getStates());
        Map<String, Integer> keys = new TreeMap<>();
        for (CircuitBreaker breaker : registry.getAll()) {
            Gate.of(breaker).service().keys().byState().forEach((state, count) -> {
                if (state != CircuitState.CLOSED && count > 0) {
                    keys.merge(breaker.getName(), count, Integer::sum);
                }
            });
        }

        if (!keys.isEmpty()) {
            details.putIfAbsent("keysNotClosed", keys);
        }
        return details;
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(HealthIndicator.class)
    static class OnBoot3 {
        @Bean
        @ConditionalOnMissingClass({Resilience4j.ON_BOOT_3, Resilience4j.ON_BOOT_4})
        @ConditionalOnEnabledHealthIndicator("circuitbreakers")
        HealthIndicator circuitBreakersHealthContributor(CircuitBreakerRegistry registry) {
            return () -> Health.up().withDetails(details(registry)).build();
        }

        @Bean
        @Conditional(Resilience4j.class)
        @ConditionalOnEnabledHealthIndicator("circuitprotected")
        HealthIndicator circuitProtectedHealthContributor(CircuitBreakerRegistry registry) {
            return circuitBreakersHealthContributor(registry);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(org.springframework.boot.health.contributor.HealthIndicator.class)
    static class OnBoot4 {
        @Bean
        @ConditionalOnMissingClass({Resilience4j.ON_BOOT_3, Resilience4j.ON_BOOT_4})
        @org.springframework.boot.health.autoconfigure.contributor.ConditionalOnEnabledHealthIndicator(
                "circuitbreakers")
        org.springframework.boot.health.contributor.HealthIndicator circuitBreakersHealthContributor(
                CircuitBreakerRegistry registry) {
            return () -> org.springframework.boot.health.contributor.Health.up()
                    .withDetails(details(registry))
                    .build();
        }

        @Bean
        @Conditional(Resilience4j.class)
        @org.springframework.boot.health.autoconfigure.contributor.ConditionalOnEnabledHealthIndicator(
                "circuitprotected")
        org.springframework.boot.health.contributor.HealthIndicator circuitProtectedHealthContributor(
                CircuitBreakerRegistry registry) {
            return circuitBreakersHealthContributor(registry);
        }
    }
}
