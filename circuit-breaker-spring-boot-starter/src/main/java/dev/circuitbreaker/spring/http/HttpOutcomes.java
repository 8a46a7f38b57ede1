package dev.circuitbreaker.spring.http;

import dev.circuitbreaker.core.Outcome;
import dev.circuitbreaker.core.OutcomeClassifier;
import feign.FeignException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.http.ResponseEntity;
import org.springframework.util.ClassUtils;
import org.springframework.web.ErrorResponse;
import org.springframework.web.client.RestClientResponseException;
import org.springframework.web.reactive.function.client.WebClientResponseException;

/** Internal. Counts HTTP exceptions and responses by their status: a service that says 404 has answered. */
public final class HttpOutcomes implements OutcomeClassifier {
    private static final int MAX_CAUSES = 16;
    private static final boolean WEB = isPresent("org.springframework.web.client.RestClientResponseException");
    private static final boolean WEBFLUX =
            isPresent("org.springframework.web.reactive.function.client.WebClientResponseException");

    private static final boolean FEIGN = WEB && isPresent("feign.FeignException");

    private static boolean isPresent(String className) {
        return ClassUtils.isPresent(className, HttpOutcomes.class.getClassLoader());
    }

    @Override
    public Outcome ofResult(@Nullable Object result) {
        return WEB && result instanceof ResponseEntity<?> http
                ? Statuses.of(http.getStatusCode(), http.getHeaders())
                : Outcome.SUCCESS;
    }

    /** An exception with a status below 400 is about something else, such as a body that broke off. */
    @Override
    public Outcome ofException(Throwable thrown) {
        Throwable cause = thrown;
        for (int depth = 0; cause != null && depth < MAX_CAUSES; depth++, cause = cause.getCause()) {
            if (cause.getClass().getName().endsWith("$CircuitBreakerStatusCodeException")) {
                // Gateway throws this for the statuses that a route has listed as failures.
                return Outcome.FAILURE;
            }
            // Feign wraps an exception with a Retry-After in one that has lost the headers.
            if (FEIGN
                    && cause instanceof FeignException http
                    && http.status() >= 400
                    && !(http.getCause() instanceof FeignException)) {
                return Statuses.of(
                        http.status(),
                        () -> http.responseHeaders().getOrDefault("retry-after", List.of()).stream()
                                .findFirst()
                                .orElse(null));
            }
            if (WEB
                    && cause instanceof RestClientResponseException http
                    && http.getStatusCode().isError()) {
                return Statuses.of(http.getStatusCode(), http.getResponseHeaders());
            }
            if (WEBFLUX
                    && cause instanceof WebClientResponseException http
                    && http.getStatusCode().isError()) {
                return Statuses.of(http.getStatusCode(), http.getHeaders());
            }
            if (WEB
                    && cause instanceof ErrorResponse http
                    && http.getStatusCode().isError()) {
                return Statuses.of(http.getStatusCode(), http.getHeaders());
            }
        }
        return Outcome.FAILURE;
    }
}
