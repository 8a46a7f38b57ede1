package dev.circuitbreaker.core;

/** The source of all elapsed time. Give a breaker a fake one to test it without waiting. */
@FunctionalInterface
public interface Ticker {
    /** Returns nanoseconds since any fixed origin. Readings never go back, and only their differences have meaning. */
    long nanos();
}
