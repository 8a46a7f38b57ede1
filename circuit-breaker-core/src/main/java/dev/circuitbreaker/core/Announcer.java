package dev.circuitbreaker.core;

import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * Takes transitions to the log and the listeners, in order, on the threads that cause them. One thread delivers at a
 * time; the others leave their announcements to it and go on.
 */
final class Announcer {
    static final Logger LOG = System.getLogger(CircuitBreaker.class.getName());

    /** Behind a listener that never returns, the oldest are dropped, to keep the heap whole. */
    static final int MAX_WAITING = 100_000;

    private final List<CircuitBreakerListener> listeners;
    private final Queue<Transition> waiting = new ArrayDeque<>(1);
    private boolean delivering;
    private long dropped;

    Announcer(List<CircuitBreakerListener> listeners) {
        this.listeners = listeners;
    }

    synchronized void enqueue(Transition transition) {
        if (waiting.size() == MAX_WAITING) {
            waiting.remove();
            dropped++;
        }
        waiting.add(transition);
    }

    /** Call with no lock held. */
    void deliver() {
        for (Transition next = claim(); next != null; next = claim()) {
            try {
                announce(next);
            } finally {
                release(next.name());
            }
        }
    }

    private synchronized @Nullable Transition claim() {
        if (delivering || waiting.isEmpty()) {
            return null;
        }
        delivering = true;
        return waiting.remove();
    }

    private void release(String name) {
        long lost;
        synchronized (this) {
            delivering = false;
            lost = dropped;
            dropped = 0;
        }
        if (lost > 0) {
            LOG.log(
                    Level.WARNING,
                    "Circuit breaker '" + name + "' dropped " + lost + " announcements behind a blocked listener");
        }
    }

    private void announce(Transition change) {
        boolean moved = change.from() != change.to();
        LOG.log(
                change.routine() ? Level.DEBUG : change.to() == CircuitState.OPEN ? Level.WARNING : Level.INFO,
                () -> Text.oneLine("Circuit breaker '" + change.name() + "' "
                        + change.key().map(key -> "key '" + key + "' ").orElse("")
                        + (moved ? change.from() + " -> " : "stays ") + change.to() + ": " + change.reason()));
        if (!moved) {
            return;
        }
        for (CircuitBreakerListener listener : listeners) {
            try {
                listener.onStateChange(change);
            } catch (Throwable broken) {
                LOG.log(Level.WARNING, "A listener of circuit breaker '" + change.name() + "' threw", broken);
            }
        }
    }
}
