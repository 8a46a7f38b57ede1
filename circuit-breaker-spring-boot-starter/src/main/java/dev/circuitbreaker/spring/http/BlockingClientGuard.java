package dev.circuitbreaker.spring.http;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.engine.BlockingCall;
import dev.circuitbreaker.core.engine.Ending;
import dev.circuitbreaker.core.engine.Gate;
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
    @Override
    public ClientHttpResponse intercept(HttpRequest request, byte[] body, ClientHttpRequestExecution execution)
            throws IOException {
        CircuitBreaker breaker = breakers.of(request.getURI());
        Exchange<ClientHttpResponse> exchange = new Exchange<>(breaker) {
            @Override
            public ClientHttpResponse call() throws IOException {
                return execution.execute(request, body);
            }

            @Override
            public Ending endingOf(@Nullable Object value) {
                try {
                    return value instanceof ClientHttpResponse response
                            ? HostBreakers.endingOf(response.getStatusCode(), response.getHeaders())
                            : new Ending.Returned(value);
                } catch (IOException unreadable) {
                    return new Ending.Threw(unreadable);
                }
            }
        };
        WatchedRequests.follow(request, exchange);
        return BlockingCall.run(Gate.of(breaker), exchange);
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
