package dev.circuitbreaker.core;

import java.util.concurrent.TimeUnit;

/** Recovers by the numbers in the settings. */
final class FixedRecovery implements RecoveryRule {
    private final CircuitBreakerConfig config;

    FixedRecovery(CircuitBreakerConfig config) {
        this.config = config;
    }

    @Override
    public long nextWait() {
        return patience();
    }

    @Override
    public int slots(int successes) {
        return config.halfOpenMaxAttempts();
    }

    @Override
    public long patience() {
        return TimeUnit.NANOSECONDS.convert(config.openTimeout());
    }

    @Override
    public boolean closes(int successes) {
        return successes >= config.successThreshold();
    }
}
