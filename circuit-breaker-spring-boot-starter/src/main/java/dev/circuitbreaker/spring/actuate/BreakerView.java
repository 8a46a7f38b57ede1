package dev.circuitbreaker.spring.actuate;

import static java.util.Objects.requireNonNull;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerSnapshot;
import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.core.Command;
import dev.circuitbreaker.core.StateChange;
import dev.circuitbreaker.core.engine.Gate;
import dev.circuitbreaker.core.engine.RecentFailures;
import dev.circuitbreaker.core.engine.Service;
import dev.circuitbreaker.core.engine.Snapshot;
import dev.circuitbreaker.spring.setup.InstanceName;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.actuate.endpoint.OperationResponseBody;
import org.springframework.util.StringUtils;

/** Internal. One breaker as the endpoint shows it. Null parts are left out of the JSON. */
public record BreakerView(
        String state,
        BreakerCondition condition,
        String since,
        @Nullable String notClosedSince,
        String reason,
        @Nullable Long retryAfterSeconds,
        @Nullable Integer limit,
        @Nullable Integer running,
        @Nullable Long inFlight,
        int waiting,
        @Nullable Long canWaitSeconds,
        boolean forced,
        @Nullable String holdScope,
        @Nullable String heldUntil,
        @Nullable Long holdSecondsLeft,
        @Nullable String holdSetAside,
        String mode,
        @Nullable String lastFailure,
        List<Failure> recentFailures,
        RecentFailures.@Nullable Share recentCalls,
        @Nullable List<String> replicasLeftOut,
        Map<String, Long> calls,
        @Nullable Refused refused,
        @Nullable Recent recent,
        @Nullable Window window,
        @Nullable Map<CircuitState, Integer> keys,
        @Nullable List<Key> keysNotClosed,
        @Nullable Map<String, Object> config,
        @Nullable List<Change> history,
        @Nullable Map<String, Integer> fleet,
        @Nullable Map<String, Integer> fleetHolds,
        @Nullable List<Fleet.Instance> instances,
        @Nullable String instance,
        @Nullable String instanceId,
        @Nullable String now,
        @Nullable String scope,
        @Nullable String warning)
        implements OperationResponseBody {

    private static final int MAX_LISTED_KEYS = 100;

    /** Internal. What a failure rate is taken over. */
    public record Window(
            long calls, boolean tooFewCalls, @Nullable Double failureRate) {}

    /** Internal. The refusals of the present trouble. */
    public record Refused(long calls, String since) {}

    /** Internal. Calls in each of the last few steps of time, oldest first. */
    public record Recent(int stepSeconds, List<Long> success, List<Long> failure, List<Long> rejected) {}

    /** Internal. One failed call or try. */
    public record Failure(
            String at,
            @Nullable Long millis,
            String exception,
            @Nullable Integer status,
            @Nullable String host,
            @Nullable String key) {
        Failure(RecentFailures.Failure one) {
            this(
                    time(one.at()),
                    one.millis(),
                    one.exception(),
                    one.origin().status(),
                    one.origin().host(),
                    one.key());
        }
    }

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
            @Nullable Integer running) {
        Key(String key, CircuitBreakerSnapshot seen) {
            this(
                    key,
                    seen.state().name(),
                    time(seen.since()),
                    seen.notClosedSince().map(BreakerView::time).orElse(null),
                    seen.reason(),
                    seconds(seen.retryAfter()),
                    seen.limit().orElse(null),
                    seen.running().orElse(null));
        }
    }

    /** What only an answer about one breaker has. For a POST, {@code scope} is how far it reached in a fleet. */
    record Detail(
            InstanceName instance,
            @Nullable String scope,
            @Nullable String warning) {}

    static BreakerView of(
            CircuitBreaker breaker,
            @Nullable Fleet member,
            Fleet.View fleet,
            @Nullable Recent recent,
            @Nullable Detail detail) {
        boolean detailed = detail != null;
        Service service = Gate.of(breaker).service();
        Snapshot seen = Gate.of(breaker).snapshot();
        boolean hasKeys = !service.keys().isEmpty();
        Map<String, Long> calls = new LinkedHashMap<>();
        calls.put("success", seen.successes());
        calls.put("failure", seen.failures());
        calls.put("ignored", seen.ignored());
        calls.put("rejected", seen.rejected());
        calls.put("wouldReject", seen.wouldReject());
        calls.put("retried", seen.retries());
        Fleet.Hold hold = member == null ? null : member.holdOn(breaker.getName());
        boolean follows = seen.heldByFleet();
        // An instance that starts under a hold takes it on later than it was given.
        UnaryOperator<Instant> dated =
                at -> follows && hold != null && hold.givenAt().plusSeconds(2).isBefore(at) ? hold.givenAt() : at;
        String setAside = hold == null || follows ? null : describe(hold.command());
        Map<CircuitState, Integer> keys = service.keys().byState();
        Double rate =
                seen.failureRate().map(exact -> Math.round(exact * 10) / 10.0).orElse(null);
        return new BreakerView(
                seen.state().name(),
                BreakerCondition.of(breaker, seen, keys, setAside != null, fleet),
                time(dated.apply(seen.since())),
                seen.notClosedSince().map(dated).map(BreakerView::time).orElse(null),
                seen.reason(),
                seconds(seen.retryAfter()),
                seen.limit().orElse(null),
                seen.running().orElse(null),
                service.inFlight().orElse(null),
                seen.waiting(),
                seconds(service.canWait()),
                seen.forced(),
                !seen.forced() ? null : follows ? "fleet" : "instance",
                seen.heldUntil().map(BreakerView::time).orElse(null),
                seconds(seen.holdTimeLeft()),
                setAside,
                breaker.getConfig().mode().name().toLowerCase(Locale.ROOT),
                seen.lastFailure().orElse(null),
                service.failures().list().stream().map(Failure::new).toList(),
                seen.failing().orElse(null),
                service.replicasLeftOut()
                        .map(all -> all.stream().limit(MAX_LISTED_KEYS).toList())
                        .orElse(null),
                calls,
                seen.refused()
                        .map(run -> new Refused(run.calls(), time(run.since())))
                        .orElse(null),
                recent,
                seen.callsInWindow()
                        .map(size -> new Window(size, rate == null, rate))
                        .orElse(null),
                hasKeys ? keys : null,
                detailed && hasKeys ? notClosed(service) : null,
                detailed ? breaker.getConfig().toMap() : null,
                detailed ? seen.history().stream().map(Change::new).toList() : null,
                fleet.counts().get(breaker.getName()),
                fleet.holds().get(breaker.getName()),
                fleet.instances(),
                detail == null ? null : detail.instance().get(),
                detail == null ? null : detail.instance().id(),
                detailed ? time(Instant.now()) : null,
                detail == null ? null : detail.scope(),
                detail == null ? null : detail.warning());
    }

    private static List<Key> notClosed(Service service) {
        return service.keys().notClosed(MAX_LISTED_KEYS).stream()
                .map(keyed -> new Key(requireNonNull(keyed.key()), keyed.snapshot()))
                .toList();
    }

    private static String describe(Command hold) {
        Long left = seconds(Optional.ofNullable(hold.duration()));
        return hold.state().name().toLowerCase(Locale.ROOT)
                + (left == null ? " with no end" : " for " + ((left + 59) / 60) + "m more")
                + (hold.by() == null ? "" : " by " + hold.by())
                + (StringUtils.hasText(hold.reason()) ? ": " + hold.reason() : "");
    }

    static String time(Instant instant) {
        return instant.truncatedTo(ChronoUnit.SECONDS).toString();
    }

    static @Nullable Long seconds(Optional<Duration> time) {
        return time.map(wait -> wait.minusNanos(1).toSeconds() + 1).orElse(null);
    }
}
