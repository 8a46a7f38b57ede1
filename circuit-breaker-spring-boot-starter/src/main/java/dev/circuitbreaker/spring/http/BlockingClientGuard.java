package dev.circuitbreaker.spring.http;

import dev.circuitbreaker.core.CallHandler;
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
    private static final CallHandler<HttpRequest, ClientHttpResponse> BY_STATUS = new CallHandler<>() {
        @Override
        public @Nullable Object evidence(HttpRequest request, @Nullable Object ending) {
            try {
                return ending instanceof ClientHttpResponse response
                        ? HostBreakers.evidence(response.getStatusCode(), response.getHeaders())
                        : ending;
            } catch (IOException unreadable) {
                return unreadable;
            }
        }
    };

    @Override
    public ClientHttpResponse intercept(HttpRequest request, byte[] body, ClientHttpRequestExecution execution)
            throws IOException {
        return breakers.of(request.getURI()).execute(() -> send(request, body, execution), BY_STATUS, request);
    }

    /** Some clients wait for the response only when they are asked for its status. */
    private static ClientHttpResponse send(HttpRequest request, byte[] body, ClientHttpRequestExecution execution)
            throws IOException {
        ClientHttpResponse response = execution.execute(request, body);
        try {
            response.getStatusCode();
            return response;
        } catch (Throwable thrown) {
            response.close();
            throw thrown;
        }
    }

    void addTo(RestClient.Builder builder) {
        builder.requestInterceptor(this);
    }

    void addTo(RestTemplate template) {
        if (!template.getInterceptors().contains(this)) {
            template.getInterceptors().add(this);
        }
    }
}
