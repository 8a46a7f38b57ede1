package dev.circuitbreaker.core.engine;

import dev.circuitbreaker.core.CircuitBreakerListener;
import dev.circuitbreaker.core.util.Log;
import java.lang.System.Logger.Level;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * Takes one gate's transitions to the log and the listeners, in order, on the threads that use the gate. They are queued under
 * its lock and delivered outside it. One thread delivers at a time, and the others leave their events to it.
 */
public final class Events {
    /** Behind a listener that never returns, the oldest are dropped, to keep the heap whole. */
    public static final int MAX_WAITING = 100_000;

    private static final int MAX_WAITING_FOR_A_KEY = 100;
    /** A caller delivers its own and a handful more. The next call or read goes on. */
    private static final int MAX_AT_A_TIME = 8;

    private final Gate gate;
    private final Queue<Transition> waiting = new ArrayDeque<>(1);
    private boolean delivering;
    private long dropped;

    Events(Gate gate) {
        this.gate = gate;
    }

    void add(Transition transition) {
        Service service = gate.service;
        if (transition.from() != transition.to()) {
            service.totals.countTransition(transition.to());
        }
        if (gate.key == null) {
            service.history = transition.addedTo(service.history);
        }
        if (waiting.size() == (gate.key == null ? MAX_WAITING : MAX_WAITING_FOR_A_KEY)) {
            waiting.remove();
            dropped++;
        }
        waiting.add(transition);
    }

    boolean isEmpty() {
        return waiting.isEmpty();
    }

    /** Returns whether it delivered any. Call it with no lock held. */
    boolean deliver() {
        int delivered = 0;
        for (Transition next; delivered < MAX_AT_A_TIME && (next = claim()) != null; delivered++) {
            try {
                log(next);
                tellListeners(next);
            } finally {
                long lost = release();
                if (lost > 0) {
                    Log.LOG.log(
                            Level.WARNING,
                            Log.subject(gate.service.name, gate.key) + " dropped " + lost
                                    + " announcements behind a blocked listener");
                }
            }
        }
        return delivered > 0;
    }

    private @Nullable Transition claim() {
        synchronized (gate) {
            Transition next = delivering ? null : waiting.poll();
            delivering |= next != null;
            gate.noteNews();
            return next;
        }
    }

    private long release() {
        synchronized (gate) {
            long lost = dropped;
            dropped = 0;
            delivering = false;
            return lost;
        }
    }

    private void log(Transition change) {
        Service service = gate.service;
        if (gate.key == null || change.level() == Level.DEBUG) {
            Log.LOG.log(change.level(), change::describe);
        } else if (service.keyLines.allows(service.clock.now())) {
            long missed = service.keyLinesLeftOut.getAndSet(0);
            Log.LOG.log(
                    change.level(),
                    change.describe()
                            + (missed == 0 ? "" : " (" + missed + " more changes of keys were logged at DEBUG)"));
        } else {
            service.keyLinesLeftOut.incrementAndGet();
            Log.LOG.log(Level.DEBUG, change::describe);
        }
    }

    private void tellListeners(Transition change) {
        for (CircuitBreakerListener listener :
                change.from() == change.to() ? List.<CircuitBreakerListener>of() : gate.service.listeners) {
            try {
                listener.onStateChange(change);
            } catch (Throwable broken) {
                Log.LOG.log(Level.WARNING, "A listener of circuit breaker '" + change.name() + "' threw", broken);
            }
        }
    }
}
