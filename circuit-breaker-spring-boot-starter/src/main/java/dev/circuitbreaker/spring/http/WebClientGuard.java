package dev.circuitbreaker.spring.http;

import dev.circuitbreaker.core.CallHandler;
import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.Ending;
import dev.circuitbreaker.spring.reactive.PublisherCall;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.web.reactive.function.client.ClientRequest;
import org.springframework.web.reactive.function.client.ClientResponse;
import org.springframework.web.reactive.function.client.ExchangeFilterFunction;
import org.springframework.web.reactive.function.client.ExchangeFunction;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Mono;

/** Protects {@code WebClient}. It takes in the filters that follow it, to see both their result and the host's. */
record WebClientGuard(HostBreakers breakers, ExchangeFilterFunction inside) implements ExchangeFilterFunction {
    private static final CallHandler<Exchange, Publisher<ClientResponse>> BY_STATUS = new CallHandler<>() {
        @Override
        public @Nullable Ending endingOf(Exchange exchange, @Nullable Object value) {
            return value instanceof ClientResponse response ? byStatus(response) : null;
        }

        @Override
        public Ending endingOfThrown(Exchange exchange, Throwable thrown) {
            return exchange.endingOf(thrown);
        }
    };

    WebClientGuard(HostBreakers breakers) {
        this(breakers, FirstFilter.NOTHING);
    }

    void addTo(WebClient.Builder builder) {
        builder.filters(filters -> filters.add(0, new FirstFilter(FirstFilter.NOTHING, null)))
                .filter(this);
    }

    @Override
    public WebClientGuard andThen(ExchangeFilterFunction after) {
        return new WebClientGuard(breakers, inside.andThen(after));
    }

    @Override
    public Mono<ClientResponse> filter(ClientRequest request, ExchangeFunction connection) {
        return Mono.defer(() -> {
            CircuitBreaker breaker = breakers.of(request.url());
            Exchange exchange = new Exchange(breaker);
            return PublisherCall.mono(
                    breaker,
                    () -> inside.filter(request, last -> send(last, connection, exchange)),
                    BY_STATUS,
                    exchange);
        });
    }

    private static Mono<ClientResponse> send(ClientRequest request, ExchangeFunction connection, Exchange exchange) {
        return Mono.defer(() -> {
            WatchedBody body = new WatchedBody(request.body());
            exchange.asked();
            return connection
                    .exchange(ClientRequest.from(request).body(body).build())
                    .doOnNext(response -> exchange.ended(byStatus(response)))
                    .doOnError(thrown ->
                            exchange.ended(body.failed() ? Ending.Known.UNRELATED : new Ending.Threw(thrown)));
        });
    }

    private static Ending byStatus(ClientResponse response) {
        return HostBreakers.endingOf(response.statusCode(), response.headers().asHttpHeaders());
    }
}
