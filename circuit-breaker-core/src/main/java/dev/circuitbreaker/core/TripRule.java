package dev.circuitbreaker.core;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Decides when a closed breaker should open. Each closed phase has its own. Many threads call it at once, with no lock
 * held; it gives a verdict and never changes the phase.
 */
interface TripRule {
    static TripRule of(StateMachine machine) {
        CircuitBreakerConfig config = machine.config();
        if (config.failureRateThreshold().isEmpty()) {
            return new FailuresInARow(config.failureThreshold());
        }
        Window window = config.windowDuration()
                .<Window>map(span -> new TimeWindow(span, machine.service.ticker))
                .orElseGet(() -> new CountWindow(config.windowCalls()));
        return new FailureRate(config.failureRateThreshold().get(), config.minimumCalls(), window);
    }

    /** Returns the reason to open, or null to stay closed. This is the hot path. */
    @Nullable
    String onSuccess();

    /** Returns the reason to open, or null to stay closed. */
    @Nullable
    String onFailure();

    /** Returns what is in its window, if it has one. */
    default Optional<Window.Counts> counts() {
        return Optional.empty();
    }
}
