package dev.circuitbreaker.spring.http;

import org.jspecify.annotations.Nullable;
import org.springframework.web.reactive.function.client.ClientRequest;
import org.springframework.web.reactive.function.client.ClientResponse;
import org.springframework.web.reactive.function.client.ExchangeFilterFunction;
import org.springframework.web.reactive.function.client.ExchangeFunction;
import reactor.core.publisher.Mono;

/**
 * A {@code WebClient} joins its filters from the left with {@link #andThen}. As the first, this one can hand the guard
 * all that follow it, while those before the guard, which may choose the host, stay outside.
 */
record FirstFilter(ExchangeFilterFunction outside, @Nullable WebClientGuard guard) implements ExchangeFilterFunction {
    static final ExchangeFilterFunction NOTHING = (request, next) -> next.exchange(request);

    @Override
    public ExchangeFilterFunction andThen(ExchangeFilterFunction after) {
        if (guard != null) {
            return new FirstFilter(outside, guard.andThen(after));
        }
        return after instanceof WebClientGuard found
                ? new FirstFilter(outside, found)
                : new FirstFilter(outside.andThen(after), null);
    }

    @Override
    public Mono<ClientResponse> filter(ClientRequest request, ExchangeFunction next) {
        return outside.filter(request, guard == null ? next : guard.apply(next));
    }
}
