package dev.circuitbreaker.core;

/** A source of elapsed time. Supply a fake one to test a breaker without waiting. */
@FunctionalInterface
public interface Ticker {
    /** {@return the nanoseconds elapsed since a fixed, arbitrary origin} Readings must never go backwards. */
    long nanos();
}
