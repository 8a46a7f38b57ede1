package dev.circuitbreaker.core;

import dev.circuitbreaker.core.state.Admission;
import dev.circuitbreaker.core.state.StateMachine;
import dev.circuitbreaker.core.timer.Deadline;
import java.lang.ref.WeakReference;
import org.jspecify.annotations.Nullable;

/**
 * The interrupt that ends a blocking call at its timeout. It comes before the call's end, which takes it back, or not at
 * all. A thread uses one of these for call after call, and one more for each level of nesting.
 *
 * <p>A thread has one flag for all who interrupt it. If that is set already when ours comes, it is somebody else's, and is
 * set again at the end. One that comes between ours and the call's end cannot be told from ours.
 */
final class Interruption {
    /** Weak, so that a pooled thread keeps none of our classes loaded. A running call and its alarm hold it strongly. */
    private static final ThreadLocal<@Nullable WeakReference<Interruption>> OUTERMOST = new ThreadLocal<>();

    private final Thread caller = Thread.currentThread();

    /** Nested calls share the thread's flag, so the outermost is their lock, and keeps the next two fields for all. */
    private final Interruption outermost;

    private boolean raised;
    private boolean raisedByOthers;

    private final Deadline deadline;
    private @Nullable Interruption inner;
    private StateMachine machine;
    private Admission admission;
    private long start;
    private @Nullable RunningCall call;
    private @Nullable RunningCall counted;
    private boolean due;
    private @Nullable Object heldBy;

    private Interruption(StateMachine machine, Admission admission, @Nullable Interruption outer) {
        this.machine = machine;
        this.admission = admission;
        this.outermost = outer == null ? this : outer.outermost;
        this.deadline = new Deadline(machine.group.timer, outermost, this::deliver);
    }

    /** Begins a call on this thread, which must {@link #finish} it. Without a {@code call}, one is made if it times out. */
    static Interruption begin(
            long nanos, StateMachine machine, Admission admission, long start, @Nullable RunningCall call) {
        Interruption outer = null;
        Interruption free = outermost();
        while (free != null && free.deadline.isSet()) {
            outer = free;
            free = free.inner;
        }
        if (free == null || free.deadline.timer != machine.group.timer) {
            free = new Interruption(machine, admission, outer);
            if (outer == null) {
                OUTERMOST.set(new WeakReference<>(free));
            } else {
                outer.inner = free;
            }
        }
        // The collector makes a write of a reference cost more than this look.
        if (free.machine != machine || free.admission != admission || free.call != call || free.heldBy != null) {
            free.machine = machine;
            free.admission = admission;
            free.call = call;
            free.heldBy = null;
        }
        free.start = start;
        free.deadline.set(nanos);
        return free;
    }

    private static @Nullable Interruption outermost() {
        WeakReference<Interruption> kept = OUTERMOST.get();
        return kept == null ? null : kept.get();
    }

    /** Returns whether this thread is inside a call that may be interrupted. */
    static boolean isPossible() {
        Interruption first = outermost();
        return first != null && first.deadline.isSet();
    }

    /** Returns whether this thread is inside a call whose interrupt has come, and is not held back. */
    static boolean isInForce() {
        Interruption first = outermost();
        return first != null && first.anyInForce();
    }

    /** Withdraws the interrupts of the calls that this thread is inside, or gives them back. Later calls keep theirs. */
    static void changeHolder(@Nullable Object from, @Nullable Object to) {
        Interruption first = outermost();
        if (first != null) {
            synchronized (first) {
                for (Interruption each = first; each != null && each.deadline.isSet(); each = each.inner) {
                    each.heldBy = each.heldBy == from ? to : each.heldBy;
                }
                first.updateFlag();
            }
        }
    }

    /** Returns when the call's time is up, by its breaker's timer. Ask before {@link #finish}. */
    long dueAt() {
        return deadline.at();
    }

    /** Ends the call, on its own thread. Returns it if its time has run out, and so it has been counted. */
    @Nullable
    RunningCall finish() {
        if (!deadline.clear()) {
            return null;
        }
        synchronized (outermost) {
            RunningCall late = counted;
            counted = null;
            if (due) {
                due = false;
                outermost.updateFlag();
            }
            return late;
        }
    }

    private void deliver() {
        if (counted != null) {
            return;
        }
        counted = call != null ? call : new RunningCall(machine, CallKind.BLOCKING, admission, start, null);
        due = counted.timeOut();
        if (due && heldBy == null) {
            outermost.raise();
        }
        if (machine.hasEventsWaiting()) {
            // Listeners must not run under the lock.
            StateMachine changed = machine;
            deadline.timer.set(0, () -> changed.group.callbacks().execute(changed::announce));
        }
    }

    private boolean anyInForce() {
        synchronized (outermost) {
            return deadline.isSet() && ((due && heldBy == null) || (inner != null && inner.anyInForce()));
        }
    }

    /** Runs on the call's own thread, since no other can clear its flag. */
    private void updateFlag() {
        if (anyInForce()) {
            raise();
        } else if (raised) {
            raised = false;
            Thread.interrupted();
            if (raisedByOthers) {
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
