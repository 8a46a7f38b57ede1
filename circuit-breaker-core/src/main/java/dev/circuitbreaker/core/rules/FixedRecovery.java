package dev.circuitbreaker.core.rules;

import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.util.Clock;
import dev.circuitbreaker.core.util.Text;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** Recovers by the numbers in the settings. */
final class FixedRecovery implements RecoveryRule {
    /** Keeps instances that opened together from probing together. */
    private static final double JITTER = 0.2;

    private final CircuitBreakerConfig config;
    private boolean hasWaited;
    private double growth = 1;
    private int successes;

    FixedRecovery(CircuitBreakerConfig config, @Nullable FixedRecovery earlier) {
        this.config = config;
        if (earlier != null) {
            hasWaited = earlier.hasWaited;
            growth = earlier.growth;
            successes = earlier.successes;
        }
    }

    @Override
    public long nextWait(long now) {
        successes = 0;
        long wait = Clock.nanos(config.openTimeout());
        Optional<Duration> cap = config.maxOpenTimeout();
        if (cap.isEmpty() || !hasWaited) {
            return wait;
        }
        growth *= 2;
        double full = Math.min(wait * growth, (double) Clock.nanos(cap.get()));
        return (long) (full * (1 - ThreadLocalRandom.current().nextDouble(JITTER)));
    }

    @Override
    public int slots() {
        return config.halfOpenMaxAttempts();
    }

    @Override
    public long patience(long now) {
        return Clock.nanos(config.openTimeout());
    }

    @Override
    public long onStart(long now, int running) {
        hasWaited = true;
        return now;
    }

    @Override
    public @Nullable Verdict onSuccess(long start, long now) {
        return ++successes >= config.successThreshold()
                ? Verdict.close(Text.count(successes, "probe", "probes") + " succeeded")
                : null;
    }

    @Override
    public Verdict onFailure(long start, long now) {
        return Verdict.open("a probe failed");
    }
}
