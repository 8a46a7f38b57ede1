package dev.circuitbreaker.core.rules;

import dev.circuitbreaker.core.CircuitState;

/** A rule's advice to change state, with the reason in words. */
public record Verdict(CircuitState to, String reason) {
    static Verdict open(String reason) {
        return new Verdict(CircuitState.OPEN, reason);
    }

    static Verdict close(String reason) {
        return new Verdict(CircuitState.CLOSED, reason);
    }
}
