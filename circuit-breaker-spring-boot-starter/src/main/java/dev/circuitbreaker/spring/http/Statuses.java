package dev.circuitbreaker.spring.http;

import dev.circuitbreaker.core.Outcome;
import java.time.Duration;
import java.time.Instant;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatusCode;

/** The rule for HTTP statuses and {@code Retry-After}. */
final class Statuses {
    private Statuses() {}

    static Outcome of(int status, Supplier<@Nullable String> retryAfter) {
        if (status == 429 || status == 503) {
            return Outcome.failure(parse(retryAfter.get()));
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
