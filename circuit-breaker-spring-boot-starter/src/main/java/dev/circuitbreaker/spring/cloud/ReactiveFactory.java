package dev.circuitbreaker.spring.cloud;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.engine.Gate;
import dev.circuitbreaker.spring.reactive.PublisherCall;
import java.util.function.Function;
import org.reactivestreams.Publisher;
import org.springframework.cloud.client.circuitbreaker.ConfigBuilder;
import org.springframework.cloud.client.circuitbreaker.ReactiveCircuitBreaker;
import org.springframework.cloud.client.circuitbreaker.ReactiveCircuitBreakerFactory;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Spring Cloud's reactive factory. As that API promises, a fallback gets every exception. */
final class ReactiveFactory
        extends ReactiveCircuitBreakerFactory<CircuitBreakerConfig, ConfigBuilder<CircuitBreakerConfig>> {
    private final CloudBreakers breakers;

    ReactiveFactory(CloudBreakers breakers) {
        this.breakers = breakers;
    }

    @Override
    public ReactiveCircuitBreaker create(String id) {
        CircuitBreaker breaker = breakers.of(id);
        return new ReactiveCircuitBreaker() {
            @Override
            public <T> Mono<T> run(Mono<T> call, Function<Throwable, Mono<T>> fallback) {
                return breaker == null
                        ? call.onErrorResume(thrown -> fallback.apply(CallerLeft.unwrap(thrown)))
                        : PublisherCall.mono(
                                Gate.of(breaker), new CloudFallback<Publisher<T>>(breaker, () -> call, fallback));
            }

            @Override
            public <T> Flux<T> run(Flux<T> call, Function<Throwable, Flux<T>> fallback) {
                return breaker == null
                        ? call.onErrorResume(thrown -> fallback.apply(CallerLeft.unwrap(thrown)))
                        : PublisherCall.flux(
                                Gate.of(breaker), new CloudFallback<Publisher<T>>(breaker, () -> call, fallback));
            }
        };
    }

    @Override
    public ReactiveCircuitBreaker create(String id, String group) {
        breakers.checkGroup(id, group);
        return create(id);
    }

    @Override
    protected ConfigBuilder<CircuitBreakerConfig> configBuilder(String id) {
        throw BlockingFactory.configuredElsewhere();
    }

    @Override
    public void configureDefault(Function<String, CircuitBreakerConfig> defaults) {
        throw BlockingFactory.configuredElsewhere();
    }
}
