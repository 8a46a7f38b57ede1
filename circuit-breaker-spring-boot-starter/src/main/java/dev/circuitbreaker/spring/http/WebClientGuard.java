package dev.circuitbreaker.spring.http;

import dev.circuitbreaker.core.CallHandler;
import dev.circuitbreaker.spring.reactive.PublisherCall;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.web.reactive.function.client.ClientRequest;
import org.springframework.web.reactive.function.client.ClientResponse;
import org.springframework.web.reactive.function.client.ExchangeFilterFunction;
import org.springframework.web.reactive.function.client.ExchangeFunction;
import reactor.core.publisher.Mono;

/** Protects {@code WebClient}. */
record WebClientGuard(HostBreakers breakers) implements ExchangeFilterFunction {
    private static final CallHandler<ClientRequest, Publisher<ClientResponse>> BY_STATUS = new CallHandler<>() {
        @Override
        public @Nullable Object evidence(ClientRequest request, @Nullable Object ending) {
            return ending instanceof ClientResponse response
                    ? HostBreakers.evidence(
                            response.statusCode(), response.headers().asHttpHeaders())
                    : ending;
        }
    };

    @Override
    public Mono<ClientResponse> filter(ClientRequest request, ExchangeFunction next) {
        return PublisherCall.mono(breakers.of(request.url()), () -> next.exchange(request), BY_STATUS, request);
    }
}
