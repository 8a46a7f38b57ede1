package dev.circuitbreaker.core.state;

import dev.circuitbreaker.core.CircuitBreakerListener;
import dev.circuitbreaker.core.util.Log;
import java.lang.System.Logger.Level;
import java.util.ArrayDeque;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * Takes one breaker's transitions to the log and the listeners, in order, on the threads that use it. One thread delivers
 * at a time, and the others leave their events to it. It stops after a few, and the next call or read goes on.
 */
public final class EventQueue {
    /** Behind a listener that never returns, the oldest are dropped, to keep the heap whole. */
    public static final int MAX_WAITING = 100_000;

    static final int MAX_WAITING_FOR_A_KEY = 100;
    /** One call causes three transitions at most, so this is its own and a handful more. */
    private static final int MAX_AT_A_TIME = 8;

    private final BreakerGroup group;
    private final Queue<Transition> waiting = new ArrayDeque<>(1);
    private volatile boolean empty = true;
    private boolean delivering;
    private long dropped;

    EventQueue(BreakerGroup group) {
        this.group = group;
    }

    synchronized void add(Transition transition) {
        if (waiting.size() == (transition.key().isEmpty() ? MAX_WAITING : MAX_WAITING_FOR_A_KEY)) {
            waiting.remove();
            dropped++;
        }
        waiting.add(transition);
        empty = false;
    }

    boolean isEmpty() {
        return empty;
    }

    /** Returns whether it delivered any. Call it with no lock held. */
    boolean deliver() {
        int delivered = 0;
        for (Transition next; !empty && delivered < MAX_AT_A_TIME && (next = claim()) != null; delivered++) {
            try {
                announce(next);
            } finally {
                long lost = release();
                if (lost > 0) {
                    Log.LOG.log(
                            Level.WARNING,
                            next.subject() + " dropped " + lost + " announcements behind a blocked listener");
                }
            }
        }
        return delivered > 0;
    }

    private synchronized @Nullable Transition claim() {
        if (delivering || waiting.isEmpty()) {
            return null;
        }
        delivering = true;
        empty = waiting.size() == 1;
        return waiting.remove();
    }

    private synchronized long release() {
        long lost = dropped;
        dropped = 0;
        delivering = false;
        return lost;
    }

    private void announce(Transition change) {
        group.log.log(change, group.clock);
        if (change.from() == change.to()) {
            return;
        }
        for (CircuitBreakerListener listener : group.listeners) {
            try {
                listener.onStateChange(change);
            } catch (Throwable broken) {
                Log.LOG.log(Level.WARNING, "A listener of circuit breaker '" + change.name() + "' threw", broken);
            }
        }
    }
}
