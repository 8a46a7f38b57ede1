package dev.circuitbreaker.core;

import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Recovers by the numbers in the settings. */
final class FixedRecovery implements RecoveryRule {
    /** Keeps instances that opened together from probing together. */
    private static final double JITTER = 0.2;

    private final StateMachine machine;
    private double growth = 1;
    private int successes;

    FixedRecovery(StateMachine machine) {
        this.machine = machine;
    }

    @Override
    public long firstWait() {
        return openNanos();
    }

    @Override
    public long waitAfterFailedProbe() {
        successes = 0;
        Optional<Duration> cap = machine.config().maxOpenTimeout();
        if (cap.isEmpty()) {
            return openNanos();
        }
        growth *= 2;
        double full = Math.min(openNanos() * growth, (double) TimeUnit.NANOSECONDS.convert(cap.get()));
        return (long) (full * (1 - ThreadLocalRandom.current().nextDouble(JITTER)));
    }

    @Override
    public int slots() {
        return machine.config().halfOpenMaxAttempts();
    }

    @Override
    public long onProbe(long now) {
        return openNanos();
    }

    @Override
    public @Nullable String onGoodProbe(long startedAt) {
        return ++successes >= machine.config().successThreshold()
                ? Text.count(successes, "probe", "probes") + " succeeded"
                : null;
    }

    private long openNanos() {
        return TimeUnit.NANOSECONDS.convert(machine.config().openTimeout());
    }
}
