package dev.circuitbreaker.core;

import java.time.Duration;
import java.util.Optional;

/** No. The wait is the time to the next probe, or zero where that is not known. */
record Refusal(CircuitState state, long waitNanos, boolean byHand) implements Admission {
    static final Refusal FORCED = new Refusal(CircuitState.OPEN, 0, true);
    static final Refusal NO_SLOT = new Refusal(CircuitState.HALF_OPEN, 0, false);

    Optional<Duration> retryAfter() {
        return waitNanos > 0 ? Optional.of(Duration.ofNanos(waitNanos)) : Optional.empty();
    }
}
