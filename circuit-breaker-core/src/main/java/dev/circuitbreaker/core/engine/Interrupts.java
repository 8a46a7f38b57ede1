package dev.circuitbreaker.core.engine;

import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import org.jspecify.annotations.Nullable;

/**
 * The interrupt that ends one blocking call at its timeout. It is delivered only while the call runs, and is cleared when the call ends.
 *
 * <p>A thread has one flag for all who interrupt it. If that is set already when ours comes, it is somebody else's, and is set
 * again at the end. One that comes between ours and the call's end cannot be told from ours.
 */
public final class Interrupts {
    private static final AtomicIntegerFieldUpdater<Interrupts> STATE =
            AtomicIntegerFieldUpdater.newUpdater(Interrupts.class, "state");
    private static final int RUNNING = 0;
    private static final int DUE = 1;
    private static final int OVER = 2;

    private final Thread thread = Thread.currentThread();
    private final @Nullable Interrupts outer;
    /** Nested calls share the thread's flag, so the outermost is their lock, and keeps the next two fields for all. */
    private final Interrupts outermost;

    private boolean raised;
    private boolean raisedByOthers;

    private volatile int state;
    private @Nullable Object heldBy;

    /** Begins on the thread of a call, with the one that it is nested in. */
    Interrupts(@Nullable Call enclosing) {
        outer = innermost(enclosing);
        outermost = outer == null ? this : outer.outermost;
    }

    private static @Nullable Interrupts innermost(@Nullable Call from) {
        for (Call call = from; call != null; call = call.beneath) {
            Interrupts found = call.interrupts;
            if (found != null) {
                return found;
            }
        }
        return null;
    }

    private static @Nullable Interrupts current() {
        return innermost((Call) CallerThread.state()[CallerThread.CALL]);
    }

    /** Returns whether this thread is inside a call that may be interrupted. */
    public static boolean arePossible() {
        return current() != null;
    }

    /** Returns whether this thread is inside a call whose interrupt has come, and is not held back. */
    public static boolean areInForce() {
        Interrupts current = current();
        return current != null && current.anyInForce();
    }

    /** Withdraws the interrupts of the calls that this thread is inside, until the same holder resumes them. */
    public static void hold(Object holder) {
        changeHolder(null, holder);
    }

    public static void resume(Object holder) {
        changeHolder(holder, null);
    }

    private static void changeHolder(@Nullable Object from, @Nullable Object to) {
        Interrupts current = current();
        if (current != null) {
            synchronized (current.outermost) {
                for (Interrupts each = current; each != null; each = each.outer) {
                    each.heldBy = each.heldBy == from ? to : each.heldBy;
                }
                current.updateFlag();
            }
        }
    }

    /** Interrupts the call, from any thread, unless it is over. */
    void deliver() {
        synchronized (outermost) {
            if (STATE.compareAndSet(this, RUNNING, DUE) && heldBy == null) {
                outermost.raise();
            }
        }
    }

    /** Ends the call, on its own thread. */
    void finish() {
        if (!STATE.compareAndSet(this, RUNNING, OVER)) {
            synchronized (outermost) {
                state = OVER;
                updateFlag();
            }
        }
    }

    private boolean anyInForce() {
        synchronized (outermost) {
            return (state == DUE && heldBy == null) || (outer != null && outer.anyInForce());
        }
    }

    /** Runs on the call's own thread, since no other can clear its flag. */
    private void updateFlag() {
        if (anyInForce()) {
            outermost.raise();
        } else if (outermost.raised) {
            outermost.raised = false;
            Thread.interrupted();
            if (outermost.raisedByOthers) {
                thread.interrupt();
            }
        }
    }

    private void raise() {
        if (!raised) {
            raised = true;
            raisedByOthers = thread.isInterrupted();
        }
        thread.interrupt();
    }
}
