package dev.circuitbreaker.core;

/**
 * Hears of each change of state, once and in order, on a thread that called or read the breaker and with no lock held.
 * A listener that blocks delays that thread and later announcements, and nothing else. One that throws is logged.
 */
@FunctionalInterface
public interface CircuitBreakerListener {
    /** Takes one change. The breaker may have changed again since. */
    void onStateChange(StateChange change);
}
