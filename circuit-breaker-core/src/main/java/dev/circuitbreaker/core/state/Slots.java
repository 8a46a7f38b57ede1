package dev.circuitbreaker.core.state;

import java.util.concurrent.atomic.AtomicIntegerFieldUpdater;
import org.jspecify.annotations.Nullable;

/** Counts calls in flight against a limit. {@code max-concurrent-calls}, probes and a learned limit each have one. */
final class Slots {
    private static final AtomicIntegerFieldUpdater<Slots> TAKEN =
            AtomicIntegerFieldUpdater.newUpdater(Slots.class, "taken");

    private volatile int taken;
    /** Healthy calls share their admission, so they can share this too. It is immutable, and a race only makes another. */
    private @Nullable Kept latest;

    int taken() {
        return taken;
    }

    /** Returns whether a call could run now, in a slot of its own or in that of the call that it is nested in. */
    boolean haveRoom(int limit) {
        return taken < limit || Nesting.hasSlotOf(this);
    }

    boolean tryTake(int limit) {
        for (int before = taken; before < limit; before = taken) {
            if (TAKEN.compareAndSet(this, before, before + 1)) {
                return true;
            }
        }
        return false;
    }

    void giveBack() {
        TAKEN.decrementAndGet(this);
    }

    /** Returns the admission of a call that has taken a slot. */
    Admission keptBy(Admission admission) {
        Kept kept = latest;
        if (kept == null || kept.admission != admission) {
            kept = new Kept(this, admission);
            latest = kept;
        }
        return kept;
    }

    /** The admission of a call that keeps one of these slots until it really ends, in whatever phase. */
    static final class Kept extends Admission {
        private final Slots slots;
        final Admission admission;

        private Kept(Slots slots, Admission admission) {
            this.slots = slots;
            this.admission = admission;
        }

        @Override
        public long begin(long now) {
            return admission.begin(now);
        }

        @Override
        public boolean holdsSlot() {
            return true;
        }

        @Override
        public boolean hasSlotOf(Object owner) {
            return owner == slots || admission.hasSlotOf(owner);
        }
    }
}
