package dev.circuitbreaker.core.rules;

import dev.circuitbreaker.core.CircuitBreakerException;
import dev.circuitbreaker.core.CircuitState;

/**
 * Why a call may not start.
 *
 * @param waitNanos the time to the next probe, or zero where that is not known
 */
public record Refusal(CircuitBreakerException.Kind kind, CircuitState state, long waitNanos) {
    public static final Refusal PROBING = new Refusal(CircuitBreakerException.Kind.PROBING, CircuitState.HALF_OPEN, 0);

    public static Refusal limit(CircuitState state) {
        return new Refusal(CircuitBreakerException.Kind.LIMIT, state, 0);
    }
}
