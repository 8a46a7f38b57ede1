package dev.circuitbreaker.spring.http;

import dev.circuitbreaker.core.Outcome;
import dev.circuitbreaker.spring.setup.Library;
import java.time.Duration;
import java.time.Instant;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;

/** How a status and its {@code Retry-After} count. Only a date in that header needs Spring's web support. */
final class StatusRule {
    private static final boolean WEB = Library.WEB.isPresent();

    private StatusRule() {}

    static Outcome of(int status, Supplier<@Nullable String> retryAfter) {
        if (status == 429 || status == 503) {
            Duration wait = parse(retryAfter.get());
            // A bare 503 is an outage, and no request to slow down.
            return status == 503 && wait.isZero() ? Outcome.UNAVAILABLE : Outcome.failure(wait);
        }
        if (status == 408 || status == 502 || status == 504) {
            return Outcome.UNAVAILABLE;
        }
        return status >= 500 ? Outcome.FAILURE : Outcome.SUCCESS;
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
        if (!WEB) {
            return Duration.ZERO;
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
