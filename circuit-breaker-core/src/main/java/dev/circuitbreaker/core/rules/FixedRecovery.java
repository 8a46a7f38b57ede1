package dev.circuitbreaker.core.rules;

import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.core.util.Clock;
import dev.circuitbreaker.core.util.Text;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Recovers by the numbers in the settings. */
final class FixedRecovery implements RecoveryRule {
    /** Keeps instances that opened together from probing together. */
    private static final double JITTER = 0.2;

    private final CircuitBreakerConfig config;
    private final Clock clock;
    private boolean hasWaited;
    private double growth = 1;
    private int successes;
    private int failures;

    FixedRecovery(CircuitBreakerConfig config, Clock clock, @Nullable FixedRecovery earlier) {
        this.clock = clock;
        this.config = config;
        if (earlier != null) {
            hasWaited = earlier.hasWaited;
            growth = earlier.growth;
            successes = earlier.successes;
            failures = earlier.failures;
        }
    }

    @Override
    public long nextWait() {
        successes = 0;
        failures = 0;
        long wait = Clock.nanos(config.openTimeout());
        Optional<Duration> cap = config.maxOpenTimeout();
        if (cap.isEmpty() || !hasWaited) {
            return wait;
        }
        growth *= 2;
        double full = Math.min(wait * growth, (double) Clock.nanos(cap.get()));
        return Math.max(1, (long) (full * (1 - clock.jitter(JITTER))));
    }

    @Override
    public int slots() {
        return config.halfOpenMaxAttempts();
    }

    @Override
    public long patience() {
        return Clock.nanos(config.openTimeout());
    }

    @Override
    public @Nullable CallWatcher onStart(long now) {
        hasWaited = true;
        return null;
    }

    @Override
    public @Nullable Verdict onSuccess(long now) {
        return ++successes >= config.successThreshold()
                ? Verdict.close(Text.count(successes, "probe", "probes") + " succeeded")
                : null;
    }

    /** It is asked while open only where it has just replaced the adaptive rule. */
    @Override
    public @Nullable Verdict review(CircuitState state, long now) {
        return state == CircuitState.OPEN ? new Verdict(CircuitState.HALF_OPEN, "probing under new settings") : null;
    }

    @Override
    public @Nullable Verdict onFailure() {
        failures++;
        double share = 100.0 * failures / ((long) failures + config.successThreshold());
        return share >= config.halfOpenFailureRate().orElse(0.0)
                ? Verdict.open(failures == 1 ? "a probe failed" : failures + " probes failed")
                : null;
    }
}
