package dev.circuitbreaker.spring.http;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.Permit;
import java.io.IOException;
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
        Permit permit = breaker.tryAcquire();
        if (permit == null) {
            throw breaker.refusal();
        }
        ClientHttpResponse response = null;
        try {
            response = execution.execute(request, body);
            HostBreakers.report(permit, response.getStatusCode(), response.getHeaders());
            return response;
        } catch (Throwable thrown) {
            permit.threw(thrown);
            if (response != null) {
                response.close();
            }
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
