package dev.circuitbreaker.core.state;

import dev.circuitbreaker.core.rules.CallWatcher;
import dev.circuitbreaker.core.util.Clock;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** The calls that a recovering breaker has let in, with their slots. The breaker's lock guards it. */
final class RunningCalls {
    private static final Comparator<Call> SLOT_ORDER =
            Comparator.<Call>comparingLong(call -> call.slotUntil).thenComparingLong(call -> call.number);

    final Slots slots = new Slots();
    long slowAfter = Clock.NEVER;

    /** The calls that hold a slot, oldest first. */
    private final Set<Call> running = new LinkedHashSet<>();

    /** The same calls, by when they must give it up. The time that they are given changes, so that is another order. */
    private final NavigableSet<Call> bySlotUntil = new TreeSet<>(SLOT_ORDER);

    /** The oldest call that has given up its slot, and may yet become slow. */
    private @Nullable Call silent;

    private long calls;

    /** Lets in a call, which takes one of so many slots unless it is nested in a call that has one. */
    Admission admit(Phase phase, @Nullable CallWatcher watcher, int limit, long now, long slotUntil) {
        Call call = new Call(phase, watcher, now, slotUntil);
        if (!Nesting.hasSlotOf(slots) && slots.tryTake(limit)) {
            running.add(call);
            bySlotUntil.add(call);
        }
        return call;
    }

    /** Returns when a call next becomes slow, or has to give up its slot. */
    long dueAt() {
        Call oldest = oldest();
        return Math.min(
                bySlotUntil.isEmpty() ? Clock.NEVER : bySlotUntil.first().slotUntil,
                oldest == null ? Clock.NEVER : oldest.slowAt());
    }

    /** Stops watching a call that has become slow, and returns whether there was one. */
    boolean takeSlowCall(long at) {
        Call first = oldest();
        return first != null && at >= first.slowAt() && first.leave();
    }

    /** Takes the slot of a call that has been silent for too long, and returns whether there was one. */
    boolean takeSilentCall(long at) {
        if (bySlotUntil.isEmpty() || at < bySlotUntil.first().slotUntil) {
            return false;
        }
        Call overdue = bySlotUntil.first();
        overdue.giveUpSlot();
        silent = overdue.orOlder(silent);
        return true;
    }

    /** Returns the call that is the first to become slow. */
    private @Nullable Call oldest() {
        return running.isEmpty() ? silent : running.iterator().next().orOlder(silent);
    }

    private final class Call extends Admission {
        private final long number = calls++;
        private final Phase phase;
        private final @Nullable CallWatcher watcher;
        private final long start;
        private final long slotUntil;
        private boolean left;

        Call(Phase phase, @Nullable CallWatcher watcher, long start, long slotUntil) {
            this.phase = phase;
            this.watcher = watcher;
            this.start = start;
            this.slotUntil = slotUntil;
        }

        Call orOlder(@Nullable Call other) {
            return other != null && other.number < number ? other : this;
        }

        long slowAt() {
            return Clock.after(start + 1, slowAfter);
        }

        void giveUpSlot() {
            if (running.remove(this)) {
                bySlotUntil.remove(this);
                slots.giveBack();
            }
        }

        @Override
        public long begin(long now) {
            return start;
        }

        @Override
        public boolean holdsSlot() {
            return true;
        }

        @Override
        public boolean hasSlotOf(Object owner) {
            return owner == slots && !left;
        }

        @Override
        Phase phase() {
            return phase;
        }

        @Override
        @Nullable
        CallWatcher watcher() {
            return watcher;
        }

        @Override
        boolean leave() {
            boolean first = !left;
            left = true;
            silent = silent == this ? null : silent;
            giveUpSlot();
            return first;
        }

        @Override
        long slowAfter() {
            return slowAfter;
        }
    }
}
