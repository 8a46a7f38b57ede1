package dev.circuitbreaker.spring.http;

import dev.circuitbreaker.core.CallHandler;
import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.Ending;
import dev.circuitbreaker.core.Integration;
import java.io.IOException;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpRequest;
import org.springframework.http.client.ClientHttpRequestExecution;
import org.springframework.http.client.ClientHttpRequestInterceptor;
import org.springframework.http.client.ClientHttpResponse;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.RestTemplate;

/** Protects {@code RestClient} and {@code RestTemplate}. */
record BlockingClientGuard(HostBreakers breakers) implements ClientHttpRequestInterceptor {
    private static final CallHandler<Exchange, ClientHttpResponse> BY_STATUS = new CallHandler<>() {
        @Override
        public @Nullable Ending endingOf(Exchange exchange, @Nullable Object value) {
            try {
                return value instanceof ClientHttpResponse response
                        ? HostBreakers.endingOf(response.getStatusCode(), response.getHeaders())
                        : null;
            } catch (IOException unreadable) {
                return new Ending.Threw(unreadable);
            }
        }

        @Override
        public Ending endingOfThrown(Exchange exchange, Throwable thrown) {
            return exchange.endingOf(thrown);
        }
    };

    @Override
    public ClientHttpResponse intercept(HttpRequest request, byte[] body, ClientHttpRequestExecution execution)
            throws IOException {
        CircuitBreaker breaker = breakers.of(request.getURI());
        Exchange exchange = new Exchange(breaker);
        WatchedRequests.follow(request, exchange);
        return Integration.execute(breaker, () -> execution.execute(request, body), BY_STATUS, exchange);
    }

    void addTo(RestClient.Builder builder) {
        builder.requestInterceptor(this).requestInitializer(WatchedRequests::watch);
    }

    void addTo(RestTemplate template) {
        if (!template.getInterceptors().contains(this)) {
            template.getInterceptors().add(this);
            template.getClientHttpRequestInitializers().add(WatchedRequests::watch);
        }
    }
}
