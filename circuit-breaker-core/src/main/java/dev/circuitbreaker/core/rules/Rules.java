package dev.circuitbreaker.core.rules;

import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.Outcome;
import dev.circuitbreaker.core.util.Clock;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** Makes one breaker's rules from its settings, and keeps what they learn across phases. Use it under the breaker's lock. */
public final class Rules {
    private static final Duration LONGEST_ASKED_WAIT = Duration.ofMinutes(10);

    private final Clock clock;
    private CircuitBreakerConfig config;
    private @Nullable Signs signs;

    public Rules(CircuitBreakerConfig config, Clock clock) {
        this.config = config;
        this.clock = clock;
    }

    public CircuitBreakerConfig config() {
        return config;
    }

    public void reconfigure(CircuitBreakerConfig changed) {
        config = changed;
    }

    /** Returns whether a trip rule's counts still mean the same under the later settings. */
    public static boolean keepCounts(CircuitBreakerConfig before, CircuitBreakerConfig after) {
        return countedBy(before).equals(countedBy(after));
    }

    private static Object countedBy(CircuitBreakerConfig config) {
        return config.failureRateThreshold().isEmpty()
                ? config.isAdaptive()
                : config.windowDuration().<Object>map(span -> span).orElse(config.windowCalls());
    }

    /** Returns the rule for opening. It takes over the counts of an {@code earlier} one of its own kind. */
    public TripRule trip(@Nullable TripRule earlier, long now) {
        if (config.isAdaptive()) {
            Signs watching = signs(now);
            if (earlier != watching) {
                watching.close(now);
            }
            return watching;
        }
        if (config.failureRateThreshold().isEmpty()) {
            return new FailuresInARow(
                    config.failureThreshold(),
                    earlier instanceof FailuresInARow same ? same.run() : new AtomicInteger());
        }
        Window window = earlier instanceof FailureRate same
                ? same.window
                : config.windowDuration()
                        .<Window>map(span -> new TimeWindow(span, clock, now))
                        .orElseGet(() -> new CountWindow(config.windowCalls()));
        return new FailureRate(config.failureRateThreshold().get(), config.minimumCalls(), window);
    }

    /** Returns the rule for closing. It goes on from an {@code earlier} one of its own kind. */
    public RecoveryRule recovery(@Nullable RecoveryRule earlier, long now) {
        if (config.isAdaptive()) {
            Signs watching = signs(now);
            return earlier instanceof Adaptive same ? same.under(config) : new Adaptive(watching, null, config, now);
        }
        return new FixedRecovery(config, clock, earlier instanceof FixedRecovery same ? same : null);
    }

    /** Returns the rule for closing, for an outage that {@code tripped} has just found. */
    public RecoveryRule firstRecovery(TripRule tripped, long now) {
        return tripped instanceof Signs watching
                ? new Adaptive(watching, watching.found, config, now)
                : recovery(null, now);
    }

    /** Returns the nanoseconds that a failure has asked callers to wait, as far as the settings allow. */
    public static long askedWait(Outcome failure, CircuitBreakerConfig config) {
        return Math.max(
                0,
                Math.min(
                        Clock.nanos(failure.retryAfter()),
                        Clock.nanos(config.maxOpenTimeout().orElse(LONGEST_ASKED_WAIT))));
    }

    private Signs signs(long now) {
        if (signs == null) {
            signs = new Signs(clock, now);
        }
        return signs.under(config);
    }
}
