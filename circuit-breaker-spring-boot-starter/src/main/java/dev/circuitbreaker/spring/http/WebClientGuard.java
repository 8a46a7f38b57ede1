package dev.circuitbreaker.spring.http;

import dev.circuitbreaker.spring.reactive.Publishers;
import org.springframework.web.reactive.function.client.ClientRequest;
import org.springframework.web.reactive.function.client.ClientResponse;
import org.springframework.web.reactive.function.client.ExchangeFilterFunction;
import org.springframework.web.reactive.function.client.ExchangeFunction;
import reactor.core.publisher.Mono;

/** Protects {@code WebClient}. */
record WebClientGuard(HostBreakers breakers) implements ExchangeFilterFunction {
    @Override
    public Mono<ClientResponse> filter(ClientRequest request, ExchangeFunction next) {
        return Publishers.<ClientResponse>mono(
                breakers.of(request.url()),
                () -> next.exchange(request),
                (permit, response) -> HostBreakers.report(
                        permit, response.statusCode(), response.headers().asHttpHeaders()),
                Publishers.Recovery.none());
    }
}
