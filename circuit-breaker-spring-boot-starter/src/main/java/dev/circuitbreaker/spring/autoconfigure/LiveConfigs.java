package dev.circuitbreaker.spring.autoconfigure;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.CircuitBreakerRegistry;
import dev.circuitbreaker.spring.CircuitBreakerConfigCustomizer;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.commons.logging.LogFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.core.env.ConfigurableEnvironment;

/** The settings in force: the properties as last read without a mistake, with the customizers on top. */
final class LiveConfigs {
    private final ConfigurableEnvironment environment;
    private final ObjectProvider<CircuitBreakerConfigCustomizer> customizers;
    /** The names that took their settings from here, and not from a factory of the application's own. */
    private final Set<String> served = ConcurrentHashMap.newKeySet();

    private volatile ServiceConfigs properties;

    LiveConfigs(ConfigurableEnvironment environment, ObjectProvider<CircuitBreakerConfigCustomizer> customizers) {
        this.environment = environment;
        this.customizers = customizers;
        this.properties = new ServiceConfigs(environment);
    }

    ServiceConfigs properties() {
        return properties;
    }

    CircuitBreakerConfig configFor(String name) {
        served.add(name);
        return customized(name, properties);
    }

    /** Works out every change before it applies one, so that a mistake changes nothing. */
    synchronized void refresh(CircuitBreakerRegistry registry) {
        Map<CircuitBreaker, CircuitBreakerConfig> changes = new LinkedHashMap<>();
        try {
            ServiceConfigs fresh = new ServiceConfigs(environment);
            for (CircuitBreaker breaker : registry.getAll()) {
                String name = breaker.getName();
                if (served.contains(name) && !fresh.configFor(name).equals(properties.configFor(name))) {
                    changes.put(breaker, customized(name, fresh));
                }
            }
            properties = fresh;
        } catch (RuntimeException bad) {
            LogFactory.getLog(LiveConfigs.class)
                    .error("Circuit breakers keep their settings, because the refreshed ones are wrong. "
                            + bad.getMessage());
            return;
        }
        changes.forEach(CircuitBreaker::reconfigure);
    }

    private CircuitBreakerConfig customized(String name, ServiceConfigs from) {
        CircuitBreakerConfig.Builder builder = from.configFor(name).toBuilder();
        customizers.orderedStream().forEach(customizer -> customizer.customize(name, builder));
        return builder.build();
    }
}
