package dev.circuitbreaker.core;

/** The three states of a breaker. {@link CircuitBreaker} describes the way from one to the next. */
public enum CircuitState {
    /** Calls go through, and their outcomes are watched. */
    CLOSED,
    /** Calls are refused. */
    OPEN,
    /** A few calls go through as probes, to find out whether the service is back. */
    HALF_OPEN;

    /** Returns whether any call can go through in this state: false only for {@link #OPEN}. */
    public boolean allowsRequest() {
        return this != OPEN;
    }

    /** Returns whether a breaker can move from this state to {@code next} by itself. Forcing may take any path. */
    public boolean canTransitionTo(CircuitState next) {
        return switch (this) {
            case CLOSED -> next == OPEN;
            case OPEN -> next == HALF_OPEN;
            case HALF_OPEN -> next == CLOSED || next == OPEN;
        };
    }
}
