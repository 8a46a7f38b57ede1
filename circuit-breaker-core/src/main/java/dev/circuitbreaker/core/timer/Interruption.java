package dev.circuitbreaker.core.timer;

import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The interrupt that ends one blocking call. {@link #deliver} and {@link #finish} exclude each other, so the interrupt
 * comes before the call's end, which takes it back, or not at all.
 *
 * <p>A thread has one flag for all who interrupt it. If that is set already when ours comes, it is somebody else's, and is
 * set again at the end. One that comes between ours and the call's end cannot be told from ours.
 */
public final class Interruption {
    private static final ThreadLocal<@Nullable Interruption> INNERMOST = new ThreadLocal<>();

    private final Thread caller = Thread.currentThread();
    private final @Nullable Interruption outer = INNERMOST.get();

    /** Nested calls share the thread's flag, so the outermost is their lock, and keeps the next two fields for all. */
    private final Interruption outermost = outer == null ? this : outer.outermost;

    private boolean raised;
    private boolean raisedByOthers;

    private boolean due;
    private boolean finished;
    private @Nullable Object heldBy;

    private Interruption() {}

    /** Begins a call on this thread, which must {@link #finish} it. */
    public static Interruption begin() {
        Interruption call = new Interruption();
        INNERMOST.set(call);
        return call;
    }

    /** Returns whether this thread is inside a call that may be interrupted. */
    public static boolean isPossible() {
        return INNERMOST.get() != null;
    }

    /** Returns whether this thread is inside a call whose interrupt has come, and is not held back. */
    public static boolean isInForce() {
        Interruption innermost = INNERMOST.get();
        return innermost != null && innermost.anyInForce();
    }

    /** Withdraws the interrupts of the calls that this thread is inside, until {@link #resume}. Later calls keep theirs. */
    public static void hold(Object holder) {
        changeHolder(null, holder);
    }

    /** Ends what {@link #hold} began for this holder, if anything. A call whose time is up is interrupted now. */
    public static void resume(Object holder) {
        changeHolder(holder, null);
    }

    private static void changeHolder(@Nullable Object from, @Nullable Object to) {
        Interruption innermost = INNERMOST.get();
        if (innermost != null) {
            synchronized (innermost.outermost) {
                for (Interruption call = innermost; call != null; call = call.outer) {
                    call.heldBy = call.heldBy == from ? to : call.heldBy;
                }
                innermost.updateFlag();
            }
        }
    }

    /** Interrupts the call's thread, if the call is still running and {@code mayEnd} then agrees. */
    public void deliver(BooleanSupplier mayEnd) {
        synchronized (outermost) {
            due = !finished && mayEnd.getAsBoolean();
            if (due && heldBy == null) {
                outermost.raise();
            }
        }
    }

    /** Ends the call, on its own thread, and returns whether its time had run out. */
    public boolean finish(boolean alarmMayHaveRung) {
        INNERMOST.set(outer);
        if (!alarmMayHaveRung) {
            return false;
        }
        synchronized (outermost) {
            finished = true;
            if (due) {
                updateFlag();
            }
            return due;
        }
    }

    private boolean anyInForce() {
        synchronized (outermost) {
            return (due && !finished && heldBy == null) || (outer != null && outer.anyInForce());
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
                caller.interrupt();
            }
        }
    }

    private void raise() {
        if (!raised) {
            raised = true;
            raisedByOthers = caller.isInterrupted();
        }
        caller.interrupt();
    }
}
