package dev.circuitbreaker.core.state;

import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.core.Outcome;
import dev.circuitbreaker.core.rules.Classification;
import dev.circuitbreaker.core.rules.RecoveryRule;
import dev.circuitbreaker.core.rules.Rules;
import dev.circuitbreaker.core.rules.Verdict;
import dev.circuitbreaker.core.util.Clock;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.NavigableSet;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Admits as many calls at once as its rule says. The breaker's lock guards it and its calls, except for {@link #dueAt}. */
final class HalfOpen extends Phase {
    private static final int TIMES_OPEN_TO_BE_FORGOTTEN = 10;
    private static final Comparator<Call> SLOT_ORDER =
            Comparator.<Call>comparingLong(call -> call.slotUntil).thenComparingLong(call -> call.number);

    /** Why the outage began. */
    final String cause;

    final Slots slots = new Slots();
    RecoveryRule recovery;

    /** The calls that hold a slot, oldest first. */
    private final Set<Call> running = new LinkedHashSet<>();
    /** The same calls, by when they must give it up. Patience changes, so that is another order. */
    private final NavigableSet<Call> bySlotUntil = new TreeSet<>(SLOT_ORDER);
    /** The oldest call that has given up its slot, and may yet become slow. */
    private @Nullable Call silent;

    private long calls;
    private long slowAfter;
    private volatile long dueAt = Clock.NEVER;

    private final long timeOpen;
    private volatile long lastCallAt;
    private volatile long inUseUntil;

    HalfOpen(
            Rules rules,
            @Nullable RecoveryRule earlier,
            String cause,
            String reason,
            long since,
            long timeOpen,
            long lastCallAt) {
        super(CircuitState.HALF_OPEN, reason, since);
        this.timeOpen = timeOpen;
        this.lastCallAt = lastCallAt;
        this.cause = cause;
        this.recovery = rules.recovery(earlier, since);
        reconfigure(rules, true, since);
    }

    @Override
    void reconfigure(Rules rules, boolean keepCounts, long now) {
        recovery = rules.recovery(recovery, now);
        slowAfter = rules.config().slowCallThreshold().map(Clock::nanos).orElse(Clock.NEVER);
        updateDueAt();
    }

    @Override
    @Nullable
    Refusal refusal(long now) {
        return slots.haveRoom(recovery.slots()) ? null : recovery.limits() ? Refusal.limit(state) : Refusal.PROBING;
    }

    @Override
    void onRefusal(long now) {
        recovery.onRefusal(0, now);
        updateDueAt();
    }

    @Override
    Admission admit(long now) {
        boolean ownSlot = !Nesting.hasSlotOf(slots) && slots.tryTake(recovery.slots());
        Call call = new Call(now, recovery.onStart(now, slots.taken()), Clock.after(now, recovery.patience(now)));
        if (ownSlot) {
            running.add(call);
            bySlotUntil.add(call);
        }
        lastCallAt = now;
        inUseUntil = Math.max(inUseUntil, call.slotUntil);
        updateDueAt();
        return call;
    }

    @Override
    long dueAt() {
        return dueAt;
    }

    @Override
    OptionalLong takeSlowCall(long at) {
        Call first = oldest();
        return first != null && at >= first.slowAt() && first.leave()
                ? OptionalLong.of(first.start)
                : OptionalLong.empty();
    }

    @Override
    @Nullable
    Verdict onDue(long at) {
        Verdict verdict;
        if (at >= firstSlotUntil()) {
            Call overdue = bySlotUntil.first();
            overdue.giveUpSlot();
            silent = overdue.orOlder(silent);
            verdict = recovery.onSilence(overdue.start, at);
        } else {
            verdict = recovery.onDue(at);
        }
        updateDueAt();
        return verdict;
    }

    @Override
    @Nullable
    Verdict judge(Outcome outcome, @Nullable Object evidence, long start, long now) {
        Verdict verdict = outcome == Outcome.SUCCESS
                ? recovery.onSuccess(start, now)
                : outcome.isFailure()
                        ? recovery.onFailure(start, now)
                        : recovery.onIgnored(start, Classification.isCancellation(evidence), now);
        updateDueAt();
        return verdict;
    }

    /** Returns whether it is ready to probe and nobody is calling. */
    boolean isAbandoned(long now) {
        return now >= inUseUntil;
    }

    boolean isForgotten(long now) {
        return isAbandoned(now) && (now - lastCallAt) / TIMES_OPEN_TO_BE_FORGOTTEN >= timeOpen;
    }

    /** Returns the call that is the first to become slow. */
    private @Nullable Call oldest() {
        return running.isEmpty() ? silent : running.iterator().next().orOlder(silent);
    }

    private long firstSlotUntil() {
        return bySlotUntil.isEmpty() ? Clock.NEVER : bySlotUntil.first().slotUntil;
    }

    private void updateDueAt() {
        Call oldest = oldest();
        long next = Math.min(recovery.dueAt(), firstSlotUntil());
        dueAt = Math.max(since, oldest == null ? next : Math.min(next, oldest.slowAt()));
    }

    private final class Call extends Admission {
        private final long number = calls++;
        private final long admittedAt;
        /** As the rule has rounded it, which may put calls out of order. */
        private final long start;

        private final long slotUntil;
        private boolean left;

        Call(long admittedAt, long start, long slotUntil) {
            this.admittedAt = admittedAt;
            this.start = start;
            this.slotUntil = slotUntil;
        }

        Call orOlder(@Nullable Call other) {
            return other != null && other.number < number ? other : this;
        }

        long slowAt() {
            return Clock.after(admittedAt + 1, slowAfter);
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
            return HalfOpen.this;
        }

        @Override
        boolean leave() {
            boolean first = !left;
            left = true;
            silent = silent == this ? null : silent;
            giveUpSlot();
            updateDueAt();
            return first;
        }

        @Override
        long slowAfter() {
            return slowAfter;
        }
    }
}
