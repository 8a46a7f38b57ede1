package dev.circuitbreaker.spring.autoconfigure;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.CircuitBreakerRegistry;
import dev.circuitbreaker.spring.CircuitBreakerConfigCustomizer;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.commons.logging.LogFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.core.env.ConfigurableEnvironment;

/** The settings in force: the properties as last read without a mistake, with the customizers on top. */
final class LiveConfigs {
    private final ConfigurableEnvironment environment;
    private final ObjectProvider<CircuitBreakerConfigCustomizer> customizers;
    /** What each name was last given. Names from a factory of the application's own are not here. */
    private final Map<String, CircuitBreakerConfig> served = new ConcurrentHashMap<>();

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
        CircuitBreakerConfig config = customized(name, properties);
        served.put(name, config);
        return config;
    }

    /** Returns whether the name has settings of its own, from a key or a customizer. */
    boolean isConfigured(String name) {
        ServiceConfigs read = properties;
        return read.isConfigured(name) || !customized(name, read).equals(read.configFor(name));
    }

    boolean hasServed(String name) {
        return served.containsKey(name);
    }

    /** Works out every change before it applies one, so that a mistake changes nothing. */
    synchronized void refresh(CircuitBreakerRegistry registry) {
        Map<CircuitBreaker, CircuitBreakerConfig> changes = new LinkedHashMap<>();
        try {
            ServiceConfigs fresh = new ServiceConfigs(environment);
            for (CircuitBreaker breaker : registry.getAll()) {
                CircuitBreakerConfig before = served.get(breaker.getName());
                CircuitBreakerConfig after = before == null ? null : customized(breaker.getName(), fresh);
                if (before != null && after != null && !Setting.allEqual(after, before)) {
                    changes.put(breaker, after);
                }
            }
            if (!fresh.dataSources().equals(properties.dataSources())) {
                LogFactory.getLog(LiveConfigs.class).warn("A change to data-sources takes effect at the next start.");
            }
            properties = fresh;
        } catch (RuntimeException bad) {
            LogFactory.getLog(LiveConfigs.class)
                    .error("Circuit breakers keep their settings, because the refreshed ones are wrong. "
                            + bad.getMessage());
            return;
        }
        changes.forEach((breaker, config) -> {
            served.put(breaker.getName(), config);
            breaker.reconfigure(config);
        });
    }

    private CircuitBreakerConfig customized(String name, ServiceConfigs from) {
        CircuitBreakerConfig.Builder builder = from.configFor(name).toBuilder();
        customizers.orderedStream().forEach(customizer -> customizer.customize(name, builder));
        return builder.build();
    }
}
