package dev.circuitbreaker.spring.http;

import static java.util.Objects.requireNonNull;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.engine.Ending;
import dev.circuitbreaker.core.engine.Gate;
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
            return PublisherCall.mono(Gate.of(breaker), new Exchange<Publisher<ClientResponse>>(breaker) {
                @Override
                public Publisher<ClientResponse> call() {
                    return inside.filter(request, last -> send(last, connection, this));
                }

                @Override
                public Ending endingOf(@Nullable Object value) {
                    return byStatus((ClientResponse) requireNonNull(value));
                }
            });
        });
    }

    private static Mono<ClientResponse> send(ClientRequest request, ExchangeFunction connection, Exchange<?> exchange) {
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
