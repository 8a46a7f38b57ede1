package dev.circuitbreaker.spring.http;

import dev.circuitbreaker.core.CircuitBreakerException;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.server.ResponseStatusException;

/** Internal. Turns Spring's HTTP statuses into outcomes, and refusals and timeouts into statuses. */
public final class Statuses {
    private Statuses() {}

    /** Returns the 503 for a refusal. The breaker's name would tell outsiders what the application depends on. */
    public static ResponseStatusException unavailable(CircuitBreakerException refusal) {
        HttpHeaders retry = new HttpHeaders();
        refusal.getRetryAfter()
                .ifPresent(wait -> retry.set(
                        HttpHeaders.RETRY_AFTER,
                        Long.toString(wait.minusNanos(1).toSeconds() + 1)));
        return new ResponseStatusException(
                HttpStatus.SERVICE_UNAVAILABLE, "A service that this request needs is unavailable. Try again later.") {
            @Override
            public HttpHeaders getHeaders() {
                return retry;
            }

            @Override
            public synchronized Throwable fillInStackTrace() {
                return this;
            }
        };
    }

    /** Returns the 504 for a call that timed out. */
    public static ResponseStatusException timedOut() {
        return new ResponseStatusException(
                HttpStatus.GATEWAY_TIMEOUT, "A service that this request needs took too long.");
    }

    /** A 408 or 429 with a cause may be passing on what a service said, so then the cause decides. */
    static boolean isMarkedAsCallersError(Throwable thrown) {
        ResponseStatus mark = AnnotatedElementUtils.findMergedAnnotation(thrown.getClass(), ResponseStatus.class);
        return mark != null
                && mark.code().is4xxClientError()
                && (thrown.getCause() == null
                        || !StatusRule.of(mark.code().value(), () -> null).isFailure());
    }
}
