package dev.circuitbreaker.core.engine;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;

/**
 * Marks a thread that runs a blocking call through a gate with nothing to track. Such a call gets a {@link Call} only if it
 * does not simply succeed, or if another is made inside it through the same gate.
 */
final class Shortcut {
    /** The middle of an array, so that two threads' marks never share a cache line. */
    private static final int MARK = 8;

    private Shortcut() {}

    static long[] newMarks() {
        return new long[2 * MARK];
    }

    /** Returns the phase that lets the call in, or null if it has to go the usual way. */
    static @Nullable Phase begin(Gate gate, @Nullable Object[] thread) {
        Phase phase = gate.untracked();
        if (phase == null
                || gate.service.failures.callsToTime > 0
                || !CallerThread.isIdle(thread)
                || marks(thread)[MARK] != 0) {
            return null;
        }
        // A number, since the collector makes storing a reference cost more than all the rest.
        marks(thread)[MARK] = gate.id;
        return phase;
    }

    /** Returns the call that the thread is running through the gate in this way, if there is one. */
    static @Nullable Call running(Gate gate, @Nullable Object[] thread) {
        if (marks(thread)[MARK] != gate.id) {
            return null;
        }
        if (thread[CallerThread.SHORTCUT] == null) {
            thread[CallerThread.SHORTCUT] = new Call(gate, Call.Style.BLOCKING, null, null);
        }
        return (Call) thread[CallerThread.SHORTCUT];
    }

    /** Leaves the thread clean, and returns the call if it has been made. */
    static @Nullable Call end(@Nullable Object[] thread) {
        marks(thread)[MARK] = 0;
        Call call = (Call) thread[CallerThread.SHORTCUT];
        if (call != null) {
            thread[CallerThread.SHORTCUT] = null;
        }
        return call;
    }

    private static long[] marks(@Nullable Object[] thread) {
        return (long[]) requireNonNull(thread[CallerThread.MARKS]);
    }
}
