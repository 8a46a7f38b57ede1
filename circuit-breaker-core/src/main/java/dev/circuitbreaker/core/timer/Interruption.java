package dev.circuitbreaker.core.timer;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;

/**
 * The interrupt that ends one blocking call. {@link #deliver} and {@link #finish} exclude each other, so the interrupt
 * comes before the call's end, which takes it back, or not at all.
 *
 * <p>A thread has one flag for all who interrupt it. If that is set already when ours comes, it is somebody else's, and is
 * set again at the end. One that comes between ours and the call's end cannot be told from ours.
 */
public final class Interruption {
    /** The threads that are inside a call that has timed out. Calls can be nested, and their interrupts are all ours. */
    private static final Map<Thread, Interrupted> THREADS = new ConcurrentHashMap<>();

    private final Thread caller = Thread.currentThread();
    private boolean delivered;
    private boolean finished;

    /** Interrupts the thread that made this, if the call is still running and {@code mayEnd} then agrees. */
    public synchronized void deliver(BooleanSupplier mayEnd) {
        if (finished || !mayEnd.getAsBoolean()) {
            return;
        }
        delivered = true;
        THREADS.compute(caller, (thread, before) -> {
            Interrupted after = before == null
                    ? new Interrupted(1, thread.isInterrupted())
                    : new Interrupted(before.calls + 1, before.byOthers);
            thread.interrupt();
            return after;
        });
    }

    /** Ends the call, on its own thread, and returns whether it was interrupted. */
    public synchronized boolean finish() {
        finished = true;
        if (delivered) {
            THREADS.computeIfPresent(caller, (thread, before) -> {
                Thread.interrupted();
                if (before.calls > 1 || before.byOthers) {
                    thread.interrupt();
                }
                return before.calls > 1 ? new Interrupted(before.calls - 1, before.byOthers) : null;
            });
        }
        return delivered;
    }

    private record Interrupted(int calls, boolean byOthers) {}
}
