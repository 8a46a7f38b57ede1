package dev.circuitbreaker.spring.http;

import static java.util.Objects.requireNonNull;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.engine.Ending;
import dev.circuitbreaker.core.engine.Gate;
import dev.circuitbreaker.spring.reactive.PublisherCall;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.web.reactive.function.BodyInserters;
import org.springframework.web.reactive.function.client.ClientRequest;
import org.springframework.web.reactive.function.client.ClientResponse;
import org.springframework.web.reactive.function.client.ExchangeFilterFunction;
import org.springframework.web.reactive.function.client.ExchangeFunction;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Mono;

/** Protects {@code WebClient}. It takes in the filters that follow it, to see both their result and the host's. */
record WebClientGuard(HostBreakers breakers, ExchangeFilterFunction inside, boolean balanced)
        implements ExchangeFilterFunction {
    WebClientGuard(HostBreakers breakers) {
        this(breakers, FirstFilter.NOTHING, false);
    }

    void addTo(WebClient.Builder builder) {
        builder.filters(filters -> filters.add(0, new FirstFilter(FirstFilter.NOTHING, null)))
                .filter(this);
    }

    @Override
    public WebClientGuard andThen(ExchangeFilterFunction after) {
        return new WebClientGuard(breakers, inside.andThen(after), balanced || HostBreakers.isBalancer(after));
    }

    /** For a bean, whose filters may have the load balancer among them by now. */
    void addFirst(WebClient.Builder builder) {
        builder.filters(filters -> {
            if (filters.stream().noneMatch(WebClientGuard.class::isInstance)) {
                filters.addAll(0, List.of(new FirstFilter(FirstFilter.NOTHING, null), this));
            }
        });
    }

    @Override
    public Mono<ClientResponse> filter(ClientRequest request, ExchangeFunction connection) {
        return Mono.defer(() -> {
            CircuitBreaker breaker = breakers.of(request.url(), balanced);
            return PublisherCall.mono(
                    Gate.of(breaker),
                    new Exchange<Publisher<ClientResponse>>(breaker, request.method(), breakers.retries()) {
                        private final ClientRequest repeatable =
                                isIdempotent() && hasIdempotentMethod && request.body() != BodyInserters.empty()
                                        ? ClientRequest.from(request)
                                                .body(new KeptBody(request.body(), this))
                                                .build()
                                        : request;

                        @Override
                        public Publisher<ClientResponse> call() {
                            begin();
                            return inside.filter(repeatable, last -> send(last, connection, this));
                        }

                        @Override
                        public void discard(@Nullable Object value) {
                            if (value instanceof ClientResponse response) {
                                response.releaseBody().onErrorComplete().subscribe();
                            }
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
            WatchedBody body = new WatchedBody(request.body(), exchange);
            // Copying a request is the dearest step here, and most have no body to watch.
            boolean watched = request.body() != BodyInserters.empty() || exchange.watchesConnection();
            exchange.asked(request.url());
            return connection
                    .exchange(watched ? ClientRequest.from(request).body(body).build() : request)
                    .doOnNext(response -> exchange.ended(byStatus(response)))
                    .doOnError(thrown ->
                            exchange.ended(body.failed() ? Ending.Known.UNRELATED : new Ending.Threw(thrown)));
        });
    }

    private static Ending byStatus(ClientResponse response) {
        return HostBreakers.endingOf(response.statusCode(), response.headers().asHttpHeaders());
    }
}
