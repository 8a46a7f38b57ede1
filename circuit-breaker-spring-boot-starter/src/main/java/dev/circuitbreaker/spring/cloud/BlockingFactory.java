package dev.circuitbreaker.spring.cloud;

import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.CircuitBreakerRegistry;
import java.util.function.Function;
import java.util.function.Supplier;
import org.springframework.cloud.client.circuitbreaker.CircuitBreaker;
import org.springframework.cloud.client.circuitbreaker.CircuitBreakerFactory;
import org.springframework.cloud.client.circuitbreaker.ConfigBuilder;

/** Spring Cloud's blocking factory. As that API promises, a fallback gets every exception. */
final class BlockingFactory extends CircuitBreakerFactory<CircuitBreakerConfig, ConfigBuilder<CircuitBreakerConfig>> {
    private final CircuitBreakerRegistry registry;

    BlockingFactory(CircuitBreakerRegistry registry) {
        this.registry = registry;
    }

    static UnsupportedOperationException configuredElsewhere() {
        return new UnsupportedOperationException(
                "Configure breakers under circuit-breaker.services, or with a CircuitBreakerConfigCustomizer bean");
    }

    @Override
    public CircuitBreaker create(String id) {
        var breaker = registry.get(id);
        return new CircuitBreaker() {
            @Override
            public <T> T run(Supplier<T> call, Function<Throwable, T> fallback) {
                return breaker.execute(call::get, new CloudFallback<T>(), fallback);
            }
        };
    }

    @Override
    protected ConfigBuilder<CircuitBreakerConfig> configBuilder(String id) {
        throw configuredElsewhere();
    }

    @Override
    public void configureDefault(Function<String, CircuitBreakerConfig> defaults) {
        throw configuredElsewhere();
    }
}
