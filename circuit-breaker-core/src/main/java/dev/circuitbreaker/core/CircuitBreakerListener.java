package dev.circuitbreaker.core;

/**
 * Receives the state changes of circuit breakers.
 *
 * <p>Each breaker's changes arrive once and in order. A key is a breaker of its own, so changes of different names or
 * keys may arrive in any order, or concurrently.
 *
 * <p>A listener runs with no lock held, on a thread that called or read the breaker, or on the breaker's own. Blocking delays that thread and
 * the breaker's later notifications. An exception from a listener is logged and does not fail the call.
 */
@FunctionalInterface
public interface CircuitBreakerListener {
    /**
     * Called after a breaker changes state.
     *
     * @param change the change; the breaker may have changed again since
     */
    void onStateChange(StateChange change);
}
