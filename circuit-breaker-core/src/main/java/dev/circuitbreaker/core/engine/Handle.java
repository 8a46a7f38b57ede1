package dev.circuitbreaker.core.engine;

/** The part of a {@code CircuitBreaker} that the engine knows. Through it the starter reaches the {@link Gate}, and users do not. */
public abstract class Handle {
    /** Replaced only between tests. */
    volatile Gate gate;

    protected Handle(Gate gate) {
        this.gate = gate;
    }
}
