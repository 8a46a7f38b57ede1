package dev.circuitbreaker.spring.actuate;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerSnapshot;
import dev.circuitbreaker.core.Readings;
import dev.circuitbreaker.core.StateChange;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.OperationResponseBody;

/** Internal. One breaker as the endpoint shows it. Null parts are left out of the JSON. */
public record BreakerView(
        String state,
        String since,
        @Nullable String notClosedSince,
        String reason,
        @Nullable Long retryAfterSeconds,
        @Nullable Integer limit,
        @Nullable Integer running,
        int waiting,
        boolean forced,
        @Nullable String holdScope,
        @Nullable String heldUntil,
        @Nullable Long holdSecondsLeft,
        String mode,
        @Nullable String lastFailure,
        Map<String, Long> calls,
        @Nullable Recent recent,
        @Nullable Window window,
        @Nullable Map<String, Integer> keys,
        @Nullable List<Key> keysNotClosed,
        @Nullable Map<String, Object> config,
        @Nullable List<Change> history,
        @Nullable Map<String, Integer> fleet,
        @Nullable Map<String, Integer> fleetHolds,
        @Nullable List<Fleet.Instance> instances,
        @Nullable String instance,
        @Nullable String now,
        @Nullable String scope,
        @Nullable String warning)
        implements OperationResponseBody {

    private static final int MAX_LISTED_KEYS = 100;

    /** Internal. What a failure rate is taken over. */
    public record Window(
            long calls, boolean tooFewCalls, @Nullable Double failureRate) {}

    /** Internal. Calls in each of the last few steps of time, oldest first. */
    public record Recent(int stepSeconds, List<Long> success, List<Long> failure, List<Long> rejected) {}

    /** Internal. One entry of the history. */
    public record Change(String at, String from, String to, String reason, long count) {
        Change(StateChange change) {
            this(time(change.at()), change.from().name(), change.to().name(), change.reason(), change.count());
        }
    }

    /** Internal. One keyed breaker. */
    public record Key(
            String key,
            String state,
            String since,
            @Nullable String notClosedSince,
            String reason,
            @Nullable Long retryAfterSeconds,
            @Nullable Integer limit,
            @Nullable Integer running) {}

    /** What only an answer about one breaker has. For a POST, {@code scope} is how far it reached in a fleet. */
    record Detail(
            String instance,
            @Nullable String scope,
            @Nullable String warning) {}

    static BreakerView of(
            CircuitBreaker breaker,
            BreakersEndpoint.Parts parts,
            Fleet.View fleet,
            @Nullable Recent recent,
            @Nullable Detail detail) {
        boolean detailed = detail != null;
        Readings readings = new Readings(breaker);
        CircuitBreakerSnapshot seen = breaker.snapshot();
        Fleet member = parts.fleet();
        Map<String, Long> calls = new LinkedHashMap<>();
        calls.put("success", seen.successes());
        calls.put("failure", seen.failures());
        calls.put("ignored", seen.ignored());
        calls.put("rejected", seen.rejected());
        calls.put("wouldReject", seen.wouldReject());
        return new BreakerView(
                seen.state().name(),
                time(seen.since()),
                seen.notClosedSince().map(BreakerView::time).orElse(null),
                seen.reason(),
                seconds(seen.retryAfter()),
                seen.limit().orElse(null),
                seen.running().orElse(null),
                seen.waiting(),
                seen.forced(),
                !seen.forced() ? null : member != null && member.hasGiven(breaker) ? "fleet" : "instance",
                seen.heldUntil().map(BreakerView::time).orElse(null),
                seconds(seen.holdTimeLeft()),
                breaker.getConfig().mode().name().toLowerCase(Locale.ROOT),
                seen.lastFailure().orElse(null),
                calls,
                recent,
                seen.callsInWindow()
                        .map(size -> new Window(
                                size,
                                seen.failureRate().isEmpty(),
                                seen.failureRate()
                                        .map(rate -> Math.round(rate * 10) / 10.0)
                                        .orElse(null)))
                        .orElse(null),
                readings.hasKeys() ? countByState(readings) : null,
                detailed && readings.hasKeys() ? notClosed(readings.keysNotClosed(MAX_LISTED_KEYS)) : null,
                detailed ? breaker.getConfig().toMap() : null,
                detailed ? seen.history().stream().map(Change::new).toList() : null,
                fleet.counts().get(breaker.getName()),
                fleet.holds().get(breaker.getName()),
                fleet.instances(),
                detail == null ? null : detail.instance(),
                detailed ? time(Instant.now()) : null,
                detail == null ? null : detail.scope(),
                detail == null ? null : detail.warning());
    }

    static String time(Instant instant) {
        return instant.truncatedTo(ChronoUnit.SECONDS).toString();
    }

    private static @Nullable Long seconds(Optional<Duration> time) {
        return time.map(wait -> wait.minusNanos(1).toSeconds() + 1).orElse(null);
    }

    private static Map<String, Integer> countByState(Readings readings) {
        Map<String, Integer> counts = new LinkedHashMap<>();
        readings.keysByState().forEach((state, count) -> counts.put(state.name(), count));
        return counts;
    }

    private static List<Key> notClosed(Map<String, CircuitBreakerSnapshot> keyed) {
        return keyed.entrySet().stream()
                .map(entry -> {
                    CircuitBreakerSnapshot seen = entry.getValue();
                    return new Key(
                            entry.getKey(),
                            seen.state().name(),
                            time(seen.since()),
                            seen.notClosedSince().map(BreakerView::time).orElse(null),
                            seen.reason(),
                            seconds(seen.retryAfter()),
                            seen.limit().orElse(null),
                            seen.running().orElse(null));
                })
                .toList();
    }
}
