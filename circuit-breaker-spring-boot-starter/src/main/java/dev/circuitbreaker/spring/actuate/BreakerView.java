package dev.circuitbreaker.spring.actuate;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerSnapshot;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.OperationResponseBody;

/** Internal. One breaker as the endpoint shows it. Null parts are left out of the JSON. */
public record BreakerView(
        String state,
        String since,
        String reason,
        @Nullable Long retryAfterSeconds,
        boolean forced,
        @Nullable String lastFailure,
        Map<String, Long> calls,
        @Nullable Map<String, Object> config)
        implements OperationResponseBody {

    static BreakerView of(CircuitBreaker breaker, boolean detailed) {
        CircuitBreakerSnapshot seen = breaker.snapshot();
        Map<String, Long> calls = new LinkedHashMap<>();
        calls.put("success", seen.successes());
        calls.put("failure", seen.failures());
        calls.put("ignored", seen.ignored());
        calls.put("rejected", seen.rejected());
        return new BreakerView(
                seen.state().name(),
                time(seen.since()),
                seen.reason(),
                seen.retryAfter().map(BreakerView::secondsRoundedUp).orElse(null),
                seen.forced(),
                seen.lastFailure().orElse(null),
                calls,
                detailed ? breaker.getConfig().toMap() : null);
    }

    private static String time(Instant instant) {
        return instant.truncatedTo(ChronoUnit.SECONDS).toString();
    }

    private static long secondsRoundedUp(Duration wait) {
        return wait.minusNanos(1).toSeconds() + 1;
    }
}
