package dev.circuitbreaker.core;

/**
 * A source of elapsed time. Supply a {@link ManualTicker} to test a breaker without waiting. With any other ticker, call
 * timeouts follow real time.
 */
@FunctionalInterface
public interface Ticker {
    /** {@return the nanoseconds elapsed since a fixed, arbitrary origin} Readings must never go backwards. */
    long nanos();
}
