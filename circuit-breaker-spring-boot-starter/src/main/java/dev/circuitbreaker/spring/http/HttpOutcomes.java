package dev.circuitbreaker.spring.http;

import static java.util.Objects.requireNonNullElse;

import dev.circuitbreaker.core.Outcome;
import dev.circuitbreaker.core.OutcomeClassifier;
import dev.circuitbreaker.spring.setup.Causes;
import dev.circuitbreaker.spring.setup.Library;
import feign.FeignException;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.http.ResponseEntity;
import org.springframework.web.ErrorResponse;
import org.springframework.web.client.RestClientResponseException;
import org.springframework.web.reactive.function.client.WebClientResponseException;
import software.amazon.awssdk.core.exception.SdkServiceException;

/** Internal. Counts HTTP exceptions and responses by their status: a service that says 404 has answered. */
public final class HttpOutcomes implements OutcomeClassifier {
    private static final boolean WEB = Library.WEB.isPresent();
    private static final boolean WEBFLUX = Library.WEBFLUX.isPresent();
    private static final boolean FEIGN = WEB && Library.FEIGN.isPresent();
    private static final boolean AWS = Library.AWS.isPresent();
    private static final String AI_CLIENT_ERROR = "org.springframework.ai.retry.NonTransientAiException";
    /** Spring AI keeps the status nowhere but at the start of the message. */
    private static final Pattern AI_STATUS = Pattern.compile("(?:HTTP )?([45]\\d\\d) - ");

    @Override
    public Outcome ofResult(@Nullable Object result) {
        if (WEB && result instanceof ResponseEntity<?> http) {
            return Statuses.of(http.getStatusCode(), http.getHeaders());
        }
        if (FEIGN && result instanceof feign.Response http) {
            return ofFeign(http.status(), http.headers());
        }
        return result == null ? Outcome.SUCCESS : requireNonNullElse(Responses.judge(result), Outcome.SUCCESS);
    }

    private static Outcome ofFeign(int status, Map<String, Collection<String>> headers) {
        return StatusRule.of(
                status,
                () -> headers.getOrDefault("retry-after", List.of()).stream()
                        .findFirst()
                        .orElse(null));
    }

    /** An exception with a status below 400 is about something else, such as a body that broke off. */
    @Override
    public Outcome ofException(Throwable thrown) {
        for (Throwable cause : Causes.of(thrown).toList()) {
            if (cause.getClass().getName().endsWith("$CircuitBreakerStatusCodeException")) {
                // Gateway throws this for the statuses that a route has listed as failures.
                return Outcome.FAILURE;
            }
            // Feign wraps an exception with a Retry-After in one that has lost the headers.
            if (FEIGN
                    && cause instanceof FeignException http
                    && http.status() >= 400
                    && !(http.getCause() instanceof FeignException)) {
                return ofFeign(http.status(), http.responseHeaders());
            }
            if (AWS && cause instanceof SdkServiceException aws && aws.statusCode() >= 400) {
                // Many of its services throttle with a 400.
                return aws.isThrottlingException()
                        ? Outcome.failure(Duration.ZERO)
                        : StatusRule.of(aws.statusCode(), () -> null);
            }
            if (cause.getClass().getName().equals(AI_CLIENT_ERROR) && cause.getCause() == null) {
                Matcher status = AI_STATUS.matcher(String.valueOf(cause.getMessage()));
                return status.lookingAt()
                        ? StatusRule.of(Integer.parseInt(status.group(1)), () -> null)
                        : Outcome.SUCCESS;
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
            Outcome carried = Responses.judge(cause);
            if (carried != null) {
                return carried;
            }
            if (WEB && Statuses.isMarkedAsCallersError(cause)) {
                return Outcome.SUCCESS;
            }
        }
        return Outcome.FAILURE;
    }
}
