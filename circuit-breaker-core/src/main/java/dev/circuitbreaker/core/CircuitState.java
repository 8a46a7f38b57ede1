package dev.circuitbreaker.core;

/** The state of a circuit breaker. See {@link CircuitBreaker} for the life cycle. */
public enum CircuitState {
    /** Calls go through, and their outcomes are watched. */
    CLOSED,
    /** Calls are refused. The adaptive rule lets a few through as probes while calls keep coming. */
    OPEN,
    /** A few calls go through as probes, to find out whether the service is back. */
    HALF_OPEN;

    /** {@return whether ordinary calls can go through in this state: false only for {@link #OPEN}} */
    public boolean allowsRequest() {
        return this != OPEN;
    }

    /**
     * Tests whether a breaker can move from this state to another by itself. This describes fixed thresholds: the adaptive
     * preset also goes from closed to half-open in an overload, and commands are bound by no rules.
     *
     * @param next the target state
     * @return true if the transition is part of the normal life cycle
     */
    public boolean canTransitionTo(CircuitState next) {
        return switch (this) {
            case CLOSED -> next == OPEN;
            case OPEN -> next == HALF_OPEN;
            case HALF_OPEN -> next == CLOSED || next == OPEN;
        };
    }
}
