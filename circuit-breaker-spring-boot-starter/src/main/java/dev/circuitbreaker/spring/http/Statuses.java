package dev.circuitbreaker.spring.http;

import dev.circuitbreaker.core.CircuitBreakerException;
import dev.circuitbreaker.core.Outcome;
import java.time.Duration;
import java.time.Instant;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.HttpStatusCode;
import org.springframework.web.server.ResponseStatusException;

/** Internal. The rule for HTTP statuses and {@code Retry-After}, in both directions. */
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

    static Outcome of(int status, Supplier<@Nullable String> retryAfter) {
        if (status == 429 || status == 503) {
            Duration wait = parse(retryAfter.get());
            // A bare 503 is an outage, and no request to slow down.
            return status == 503 && wait.isZero() ? Outcome.FAILURE : Outcome.failure(wait);
        }
        return status >= 500 || status == 408 ? Outcome.FAILURE : Outcome.SUCCESS;
    }

    static Outcome of(HttpStatusCode status, @Nullable HttpHeaders headers) {
        return of(status.value(), () -> headers == null ? null : headers.getFirst(HttpHeaders.RETRY_AFTER));
    }

    /** Core ignores a wait that is negative, and caps one that is huge. */
    private static Duration parse(@Nullable String header) {
        if (header == null) {
            return Duration.ZERO;
        }
        String value = header.strip();
        if (value.matches("\\d+")) {
            return Duration.ofSeconds((long) Double.parseDouble(value));
        }
        try {
            HttpHeaders dates = new HttpHeaders();
            dates.set(HttpHeaders.RETRY_AFTER, value);
            return Duration.between(Instant.now(), Instant.ofEpochMilli(dates.getFirstDate(HttpHeaders.RETRY_AFTER)));
        } catch (IllegalArgumentException | ArithmeticException unreadable) {
            return Duration.ZERO;
        }
    }
}
