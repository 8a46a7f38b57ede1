package dev.circuitbreaker.core;

import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;

/** Recovers by the numbers in the settings. */
final class FixedRecovery implements RecoveryRule {
    /** Keeps instances that opened together from probing together. */
    private static final double JITTER = 0.2;

    private final StateMachine machine;
    private double growth = 1;

    FixedRecovery(StateMachine machine) {
        this.machine = machine;
    }

    @Override
    public long firstWait() {
        return patience();
    }

    @Override
    public long waitAfterFailedProbe() {
        Optional<Duration> cap = machine.config().maxOpenTimeout();
        if (cap.isEmpty()) {
            return patience();
        }
        growth *= 2;
        double full = Math.min(patience() * growth, (double) TimeUnit.NANOSECONDS.convert(cap.get()));
        return (long) (full * (1 - ThreadLocalRandom.current().nextDouble(JITTER)));
    }

    @Override
    public int slots(int successes) {
        return machine.config().halfOpenMaxAttempts();
    }

    @Override
    public long patience() {
        return TimeUnit.NANOSECONDS.convert(machine.config().openTimeout());
    }

    @Override
    public boolean closes(int successes) {
        return successes >= machine.config().successThreshold();
    }
}
