package dev.circuitbreaker.core.state;

import static java.util.Objects.requireNonNullElse;

import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.core.Outcome;
import dev.circuitbreaker.core.rules.Classification;
import dev.circuitbreaker.core.rules.RecoveryRule;
import dev.circuitbreaker.core.rules.Rules;
import dev.circuitbreaker.core.rules.Verdict;
import dev.circuitbreaker.core.util.Clock;
import java.util.LinkedHashSet;
import java.util.OptionalLong;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Admits as many calls at once as its rule says. The breaker's lock guards it and its calls, except for {@link #dueAt}. */
final class HalfOpen extends Phase {
    private static final int TIMES_OPEN_TO_BE_FORGOTTEN = 10;

    /** Why the outage began. */
    final String cause;

    final Slots slots = new Slots();
    RecoveryRule recovery;

    /** The calls that hold a slot, oldest first. */
    private final Set<Call> running = new LinkedHashSet<>();
    /** The oldest call that has given up its slot, which is the first to become slow. */
    private @Nullable Call silent;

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
        Call call = new Call(recovery.onStart(now, slots.taken()), Clock.after(now, recovery.patience(now)));
        if (ownSlot) {
            running.add(call);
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
        Call first = silent != null ? silent : oldest();
        return first != null && at >= first.slowAt() && first.leave()
                ? OptionalLong.of(first.start)
                : OptionalLong.empty();
    }

    @Override
    @Nullable
    Verdict onDue(long at) {
        Call oldest = oldest();
        Verdict verdict;
        if (oldest != null && at >= oldest.slotUntil) {
            oldest.giveUpSlot();
            silent = requireNonNullElse(silent, oldest);
            verdict = recovery.onSilence(oldest.start, at);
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

    private @Nullable Call oldest() {
        return running.isEmpty() ? null : running.iterator().next();
    }

    private void updateDueAt() {
        Call oldest = oldest();
        long next = Math.min(recovery.dueAt(), silent == null ? Clock.NEVER : silent.slowAt());
        dueAt = Math.max(since, oldest == null ? next : Math.min(next, Math.min(oldest.slotUntil, oldest.slowAt())));
    }

    private final class Call extends Admission {
        private final long start;
        private final long slotUntil;
        private boolean left;

        Call(long start, long slotUntil) {
            this.start = start;
            this.slotUntil = slotUntil;
        }

        long slowAt() {
            return Clock.after(start + 1, slowAfter);
        }

        void giveUpSlot() {
            if (running.remove(this)) {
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
            return owner == slots;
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
