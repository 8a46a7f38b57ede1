package dev.circuitbreaker.core;

import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Decides when a closed breaker should open. Each closed phase has its own. Many threads call it at once, with no lock
 * held; it gives a verdict and never changes the phase.
 */
interface TripRule {
    /** Returns the rule for the settings. It takes over the counts of an {@code earlier} one of its own kind. */
    static TripRule of(StateMachine machine, CircuitBreakerConfig config, @Nullable TripRule earlier) {
        if (config.isAdaptive()) {
            return earlier instanceof AdaptiveTrip ? earlier : new AdaptiveTrip(machine);
        }
        if (config.failureRateThreshold().isEmpty()) {
            return new FailuresInARow(
                    config.failureThreshold(),
                    earlier instanceof FailuresInARow same ? same.run() : new AtomicInteger());
        }
        Window window = earlier instanceof FailureRate same
                ? same.window
                : config.windowDuration()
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

    /** Returns whether it times no call, and no success will change it before the next failure. */
    default boolean isAtRest() {
        return false;
    }

    /** Returns whether it wants {@link #onStart} for the next call, at the price of reading the clock. */
    default boolean timesNextCall() {
        return false;
    }

    /** Returns the reason to open before this call is made, or null. */
    default @Nullable String onStart(long now) {
        return null;
    }

    /** Takes any sign of life, before its outcome: a call's end, however it counts, or a stream's first item. */
    default void onAnswer(long start, boolean good) {}

    /** Returns the rule for the outage that this one has just found. Runs under the state machine's lock. */
    default RecoveryRule recovery(StateMachine opened) {
        return new FixedRecovery(opened);
    }

    /** Returns what is in its window, if it has one. */
    default Optional<Window.Counts> counts() {
        return Optional.empty();
    }
}
