package dev.circuitbreaker.spring.cloud;

import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.engine.BlockingCall;
import dev.circuitbreaker.core.engine.Gate;
import java.util.function.Function;
import java.util.function.Supplier;
import org.springframework.cloud.client.circuitbreaker.CircuitBreaker;
import org.springframework.cloud.client.circuitbreaker.CircuitBreakerFactory;
import org.springframework.cloud.client.circuitbreaker.ConfigBuilder;

/** Spring Cloud's blocking factory. As that API promises, a fallback gets every exception. */
final class BlockingFactory extends CircuitBreakerFactory<CircuitBreakerConfig, ConfigBuilder<CircuitBreakerConfig>> {
    private final CloudBreakers breakers;

    BlockingFactory(CloudBreakers breakers) {
        this.breakers = breakers;
    }

    static UnsupportedOperationException configuredElsewhere() {
        return new UnsupportedOperationException(
                "Configure breakers under circuit-breaker.services, or with a CircuitBreakerConfigCustomizer bean");
    }

    @Override
    public CircuitBreaker create(String id) {
        var breaker = breakers.of(id);
        return new CircuitBreaker() {
            @Override
            public <T> T run(Supplier<T> call, Function<Throwable, T> fallback) {
                return fallback != null
                                && fallback.getClass().getNestHost().getName().equals(GatewayMvc.FILTERS)
                        ? protect(() -> GatewayMvc.route(call), thrown -> GatewayMvc.answer(fallback, thrown))
                        : protect(call, fallback);
            }

            private <T> T protect(Supplier<T> call, Function<Throwable, T> fallback) {
                if (breaker != null) {
                    return BlockingCall.run(Gate.of(breaker), new CloudFallback<>(breaker, call, fallback));
                }
                try {
                    return call.get();
                } catch (Throwable thrown) {
                    return fallback.apply(CallerLeft.unwrap(thrown));
                }
            }
        };
    }

    @Override
    public CircuitBreaker create(String id, String group) {
        breakers.checkGroup(id, group);
        return create(id);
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
