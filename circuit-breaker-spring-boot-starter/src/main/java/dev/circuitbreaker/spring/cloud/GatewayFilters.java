package dev.circuitbreaker.spring.cloud;

import dev.circuitbreaker.core.CallTimeoutException;
import dev.circuitbreaker.core.CircuitBreakerException;
import dev.circuitbreaker.spring.http.Statuses;
import java.util.concurrent.atomic.AtomicBoolean;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.cloud.gateway.filter.GatewayFilter;
import org.springframework.cloud.gateway.filter.GatewayFilterChain;
import org.springframework.cloud.gateway.filter.factory.SpringCloudCircuitBreakerFilterFactory;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.http.HttpHeaders;
import org.springframework.http.server.reactive.ServerHttpRequestDecorator;
import org.springframework.web.reactive.DispatcherHandler;
import org.springframework.web.server.ResponseStatusException;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Gateway's {@code CircuitBreaker} filter. Gateway itself supplies one only for Resilience4j. */
final class GatewayFilters extends SpringCloudCircuitBreakerFilterFactory {
    GatewayFilters(ReactiveFactory factory, ObjectProvider<DispatcherHandler> dispatcher) {
        super(factory, dispatcher);
    }

    @Override
    public GatewayFilter apply(Config config) {
        GatewayFilter breaker = super.apply(config);
        return new GatewayFilter() {
            @Override
            public Mono<Void> filter(ServerWebExchange exchange, GatewayFilterChain chain) {
                return breaker.filter(exchange, admitted -> watchingUpload(admitted, chain))
                        .doOnError(ResponseStatusException.class, answer -> keepRetryAfter(answer, exchange));
            }

            @Override
            public String toString() {
                return breaker.toString();
            }
        };
    }

    /** Boot's error page leaves out an exception's headers. */
    private static void keepRetryAfter(ResponseStatusException answer, ServerWebExchange exchange) {
        String wait = answer.getHeaders().getFirst(HttpHeaders.RETRY_AFTER);
        if (wait != null && !exchange.getResponse().isCommitted()) {
            exchange.getResponse().getHeaders().set(HttpHeaders.RETRY_AFTER, wait);
        }
    }

    /** Either side's lost connection raises the same exception, so only its source tells them apart. */
    private static Mono<Void> watchingUpload(ServerWebExchange exchange, GatewayFilterChain chain) {
        AtomicBoolean broke = new AtomicBoolean();
        var request = new ServerHttpRequestDecorator(exchange.getRequest()) {
            @Override
            public Flux<DataBuffer> getBody() {
                return super.getBody().doOnError(thrown -> broke.set(true));
            }
        };
        return chain.filter(exchange.mutate().request(request).build())
                .onErrorMap(thrown -> broke.get(), CallerLeft::new);
    }

    @Override
    protected Mono<Void> handleErrorWithoutFallback(Throwable thrown, boolean resumeWithoutError) {
        if (thrown instanceof CircuitBreakerException refusal) {
            return Mono.error(Statuses.unavailable(refusal));
        }
        if (thrown instanceof CallTimeoutException) {
            return Mono.error(Statuses.timedOut());
        }
        return resumeWithoutError ? Mono.empty() : Mono.error(thrown);
    }
}
