package dev.circuitbreaker.core;

import org.jspecify.annotations.Nullable;

/**
 * Decides when a closed breaker should open. Each closed phase has its own. Many threads call it at once, with no lock
 * held; it gives a verdict and never changes the phase.
 */
interface TripRule {
    static TripRule of(CircuitBreakerConfig config) {
        return new FailuresInARow(config.failureThreshold());
    }

    /** Returns the reason to open, or null to stay closed. This is the hot path. */
    @Nullable
    String onSuccess();

    /** Returns the reason to open, or null to stay closed. */
    @Nullable
    String onFailure();
}
