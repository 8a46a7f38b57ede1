package dev.circuitbreaker.spring.http;

import dev.circuitbreaker.core.Outcome;
import dev.circuitbreaker.spring.setup.Library;
import feign.FeignException;
import java.net.URI;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.ResponseEntity;
import org.springframework.web.ErrorResponse;
import org.springframework.web.client.RestClientResponseException;
import org.springframework.web.reactive.function.client.WebClientRequestException;
import org.springframework.web.reactive.function.client.WebClientResponseException;
import software.amazon.awssdk.core.exception.SdkServiceException;

/** A response's status, in whatever a client returns or throws. */
record Answer(int status, Supplier<@Nullable String> retryAfter) {
    private static final boolean WEB = Library.WEB.isPresent();
    private static final boolean WEBFLUX = Library.WEBFLUX.isPresent();
    private static final boolean FEIGN = WEB && Library.FEIGN.isPresent();
    private static final boolean AWS = Library.AWS.isPresent();

    Outcome outcome() {
        return StatusRule.of(status, retryAfter);
    }

    static @Nullable Answer ofResult(@Nullable Object result) {
        if (WEB && result instanceof ResponseEntity<?> http) {
            return of(http.getStatusCode(), http.getHeaders());
        }
        if (FEIGN && result instanceof feign.Response http) {
            return ofFeign(http.status(), http.headers());
        }
        return result == null ? null : Responses.read(result);
    }

    /** Looks at this exception, and not at its causes. A status below 400 is about something else, such as a body that broke off. */
    static @Nullable Answer ofException(Throwable thrown) {
        Answer answer = carriedBy(thrown);
        return answer != null && answer.status >= 400 ? answer : null;
    }

    private static @Nullable Answer carriedBy(Throwable thrown) {
        // Feign wraps an exception with a Retry-After in one that has lost the headers.
        if (FEIGN && thrown instanceof FeignException http && !(http.getCause() instanceof FeignException)) {
            return ofFeign(http.status(), http.responseHeaders());
        }
        if (AWS && thrown instanceof SdkServiceException aws) {
            return new Answer(aws.statusCode(), () -> null);
        }
        if (WEB && thrown instanceof RestClientResponseException http) {
            return of(http.getStatusCode(), http.getResponseHeaders());
        }
        if (WEBFLUX && thrown instanceof WebClientResponseException http) {
            return of(http.getStatusCode(), http.getHeaders());
        }
        return WEB && thrown instanceof ErrorResponse http
                ? of(http.getStatusCode(), http.getHeaders())
                : Responses.read(thrown);
    }

    /** Returns where the request of this exception went, if it says. */
    static @Nullable URI addressIn(Throwable thrown) {
        if (WEBFLUX && thrown instanceof WebClientResponseException http && http.getRequest() != null) {
            return http.getRequest().getURI();
        }
        return WEBFLUX && thrown instanceof WebClientRequestException http ? http.getUri() : null;
    }

    private static Answer of(HttpStatusCode status, @Nullable HttpHeaders headers) {
        return new Answer(status.value(), () -> headers == null ? null : headers.getFirst(HttpHeaders.RETRY_AFTER));
    }

    private static Answer ofFeign(int status, Map<String, Collection<String>> headers) {
        return new Answer(
                status,
                () -> headers.getOrDefault("retry-after", List.of()).stream()
                        .findFirst()
                        .orElse(null));
    }
}
