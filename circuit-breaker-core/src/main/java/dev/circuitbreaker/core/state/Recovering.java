package dev.circuitbreaker.core.state;

import dev.circuitbreaker.core.CircuitBreakerException.Kind;
import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.core.Outcome;
import dev.circuitbreaker.core.rules.RecoveryRule;
import dev.circuitbreaker.core.rules.Rules;
import dev.circuitbreaker.core.rules.Verdict;
import dev.circuitbreaker.core.util.Clock;
import org.jspecify.annotations.Nullable;

/**
 * Admits the calls that its rule allows. That is half-open, or open under the adaptive rule, which sends probes without
 * leaving that state. The breaker's lock guards it, except for {@link #dueAt}.
 */
final class Recovering extends Phase {
    private static final int TIMES_OPEN_TO_BE_FORGOTTEN = 10;

    /** Why the outage began. */
    final String cause;

    final RunningCalls calls;
    RecoveryRule recovery;

    /** Whether it is the first phase after a hold. Set before it is published. */
    boolean followsHold;

    private final long timeOpen;
    private volatile long dueAt;
    private volatile long lastCallAt;
    private volatile long inUseUntil;

    /** Follows a wait of {@code timeOpen}. */
    Recovering(
            Rules rules,
            @Nullable RecoveryRule earlier,
            String cause,
            String reason,
            long since,
            long timeOpen,
            long lastCallAt) {
        this(
                CircuitState.HALF_OPEN,
                new RunningCalls(),
                rules.recovery(earlier, since),
                cause,
                reason,
                since,
                timeOpen,
                lastCallAt);
        reconfigure(rules, true, since);
    }

    private Recovering(
            CircuitState state,
            RunningCalls calls,
            RecoveryRule recovery,
            String cause,
            String reason,
            long since,
            long timeOpen,
            long lastCallAt) {
        super(state, reason, since);
        this.calls = calls;
        this.recovery = recovery;
        this.cause = cause;
        this.timeOpen = timeOpen;
        this.lastCallAt = lastCallAt;
        updateDueAt();
    }

    /** Returns the first phase of an outage whose rule has no wait. */
    static Recovering open(Rules rules, RecoveryRule recovery, String cause, long since) {
        Recovering open =
                new Recovering(CircuitState.OPEN, new RunningCalls(), recovery, cause, cause, since, 0, since);
        open.reconfigure(rules, true, since);
        return open;
    }

    /** Returns the phase in the other state, which takes over the calls in flight and their slots. */
    Recovering next(Verdict verdict, long at) {
        return new Recovering(verdict.to(), calls, recovery, cause, verdict.reason(), at, at - since, lastCallAt);
    }

    @Override
    void reconfigure(Rules rules, boolean keepCounts, long now) {
        recovery = rules.recovery(recovery, now);
        calls.slowAfter = rules.config().slowCallThreshold().map(Clock::nanos).orElse(Clock.NEVER);
        // Another rule may have another state in mind.
        dueAt = Math.max(since, now);
    }

    @Override
    @Nullable
    Verdict onArrival(long now) {
        Verdict verdict = recovery.review(state, now);
        updateDueAt();
        return verdict;
    }

    @Override
    @Nullable
    Refusal refusal(long now) {
        long wait = recovery.untilProbe(now);
        if (wait == 0) {
            return null;
        }
        return state == CircuitState.OPEN ? new Refusal(Kind.OPEN, state, wait) : Refusal.PROBING;
    }

    Refusal lackOfSlots() {
        if (state == CircuitState.OPEN) {
            return new Refusal(Kind.OPEN, state, 0);
        }
        return recovery.limits() ? Refusal.limit(state) : Refusal.PROBING;
    }

    @Override
    void onRefusal(long now) {
        lastCallAt = now;
        recovery.onRefusal(now);
        updateDueAt();
    }

    @Override
    Admission admit(long now) {
        long slotUntil = Clock.after(now, recovery.patience());
        Admission call = calls.admit(this, recovery.onStart(now), recovery.slots(), now, slotUntil);
        lastCallAt = now;
        inUseUntil = Math.max(inUseUntil, slotUntil);
        updateDueAt();
        return call;
    }

    @Override
    long dueAt() {
        return dueAt;
    }

    @Override
    boolean takeSlowCall(long at) {
        return calls.takeSlowCall(at);
    }

    @Override
    @Nullable
    Verdict onDue(long at) {
        if (calls.takeSilentCall(at)) {
            recovery.onSilence(at);
        }
        return onArrival(at);
    }

    @Override
    void onSlowCall(long now) {
        recovery.onSilence(now);
    }

    /** A recovery that keeps its calls as it changes state is one phase as far as they are concerned. */
    @Override
    @Nullable
    Phase judgeGiven(Phase current) {
        return current instanceof Recovering later && later.calls == calls ? later : null;
    }

    @Override
    @Nullable
    Verdict judge(Outcome outcome, long now) {
        Verdict verdict = outcome == Outcome.SUCCESS
                ? recovery.onSuccess(now)
                : outcome.isFailure() ? recovery.onFailure() : null;
        return verdict != null ? verdict : onArrival(now);
    }

    /** Returns whether it is ready to probe and nobody is calling. */
    boolean isAbandoned(long now) {
        return state == CircuitState.HALF_OPEN && now >= inUseUntil;
    }

    boolean isForgotten(long now) {
        return isAbandoned(now) && (now - lastCallAt) / TIMES_OPEN_TO_BE_FORGOTTEN >= timeOpen;
    }

    private void updateDueAt() {
        dueAt = Math.max(since, Math.min(recovery.dueAt(), calls.dueAt()));
    }
}
