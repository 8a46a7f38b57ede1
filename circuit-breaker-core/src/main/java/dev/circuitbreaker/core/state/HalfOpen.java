package dev.circuitbreaker.core.state;

import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.core.Outcome;
import dev.circuitbreaker.core.rules.RecoveryRule;
import dev.circuitbreaker.core.rules.Rules;
import dev.circuitbreaker.core.rules.Verdict;
import dev.circuitbreaker.core.util.Clock;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Admits a few probes at a time. The breaker's lock guards it and its probes, except for {@link #dueAt}. */
final class HalfOpen extends Phase {
    private static final int TIMES_OPEN_TO_BE_FORGOTTEN = 10;

    /** Why the outage began. */
    final String cause;

    RecoveryRule recovery;
    /** The probes that hold a slot, and the oldest silent one, which is the first to become slow. */
    private final List<Probe> running = new ArrayList<>();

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
        this.recovery = rules.recovery(earlier);
        reconfigure(rules, true, since);
    }

    @Override
    void reconfigure(Rules rules, boolean keepCounts, long now) {
        recovery = rules.recovery(recovery);
        slowAfter = rules.config().slowCallThreshold().map(Clock::nanos).orElse(Clock.NEVER);
        updateDueAt();
    }

    @Override
    public @Nullable Refusal refusal(long now) {
        int held = 0;
        for (Probe probe : running) {
            held += now < probe.slotUntil ? 1 : 0;
        }
        return held < recovery.slots() ? null : Refusal.PROBING;
    }

    @Override
    Admission admit(long now) {
        boolean nested = Nesting.hasSlotOf(this);
        Refusal refusal = nested ? null : refusal(now);
        if (refusal != null) {
            recovery.onRefusal(0);
            return refusal;
        }
        Probe probe = new Probe(now, nested ? now : Clock.after(now, recovery.onProbe(now)));
        lastCallAt = now;
        inUseUntil = Math.max(inUseUntil, probe.slotUntil);
        running.add(probe);
        running.subList(1, running.size()).removeIf(other -> now >= other.slotUntil);
        updateDueAt();
        return probe;
    }

    @Override
    long dueAt() {
        return dueAt;
    }

    @Override
    boolean takeSlowCall() {
        return running.get(0).leave();
    }

    @Override
    @Nullable
    Verdict judge(Outcome outcome, long start, long now) {
        if (outcome == Outcome.SUCCESS) {
            return recovery.onSuccess(start);
        }
        return outcome.isFailure() ? recovery.onFailure(start) : null;
    }

    /** Returns whether it is ready to probe and nobody is calling. */
    boolean isAbandoned(long now) {
        return now >= inUseUntil;
    }

    boolean isForgotten(long now) {
        return isAbandoned(now) && (now - lastCallAt) / TIMES_OPEN_TO_BE_FORGOTTEN >= timeOpen;
    }

    private void updateDueAt() {
        dueAt = running.isEmpty() ? Clock.NEVER : Clock.after(running.get(0).start + 1, slowAfter);
    }

    private final class Probe extends Admission {
        private final long start;
        private final long slotUntil;
        private boolean left;

        Probe(long start, long slotUntil) {
            this.start = start;
            this.slotUntil = slotUntil;
        }

        @Override
        public boolean holdsSlot() {
            return true;
        }

        @Override
        boolean hasSlotOf(Object owner) {
            return owner == HalfOpen.this && !left;
        }

        @Override
        Phase phase() {
            return HalfOpen.this;
        }

        @Override
        boolean leave() {
            boolean first = !left;
            left = true;
            running.remove(this);
            updateDueAt();
            return first;
        }

        @Override
        long slowAfter() {
            return slowAfter;
        }
    }
}
