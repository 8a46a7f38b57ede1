package dev.circuitbreaker.core.rules;

import dev.circuitbreaker.core.CircuitState;

/**
 * A policy's decision to change state, with the reason in words.
 *
 * @param waitNanos how long to refuse every call before probing; with zero, the policy is asked about each call
 */
public record Verdict(CircuitState to, String reason, long waitNanos) {
    public Verdict(CircuitState to, String reason) {
        this(to, reason, 0);
    }
}
