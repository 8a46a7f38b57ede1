package dev.circuitbreaker.spring.cloud;

import dev.circuitbreaker.core.CircuitBreakerException;
import dev.circuitbreaker.spring.http.Statuses;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.cloud.gateway.filter.factory.SpringCloudCircuitBreakerFilterFactory;
import org.springframework.web.reactive.DispatcherHandler;
import reactor.core.publisher.Mono;

/** Gateway's {@code CircuitBreaker} filter. Gateway itself supplies one only for Resilience4j. */
final class GatewayFilters extends SpringCloudCircuitBreakerFilterFactory {
    GatewayFilters(ReactiveFactory factory, ObjectProvider<DispatcherHandler> dispatcher) {
        super(factory, dispatcher);
    }

    @Override
    protected Mono<Void> handleErrorWithoutFallback(Throwable thrown, boolean resumeWithoutError) {
        if (thrown instanceof CircuitBreakerException refusal) {
            return Mono.error(Statuses.unavailable(refusal));
        }
        return resumeWithoutError ? Mono.empty() : Mono.error(thrown);
    }
}
