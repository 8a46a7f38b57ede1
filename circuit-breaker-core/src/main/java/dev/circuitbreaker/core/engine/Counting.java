package dev.circuitbreaker.core.engine;

import dev.circuitbreaker.core.CircuitBreakerException;
import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.core.Outcome;
import dev.circuitbreaker.core.rules.Policy;
import dev.circuitbreaker.core.rules.Sample;
import dev.circuitbreaker.core.rules.Verdict;
import dev.circuitbreaker.core.util.Nanos;
import java.util.Optional;

/** Takes the ends of one gate's calls to the totals and the policy, and keeps the budget for retries. The gate's lock guards it. */
@SuppressWarnings("ReferenceEquality") // Phases are replaced whole.
final class Counting {
    private final Gate gate;
    private final Service service;
    private final CallList calls;
    private final Lifecycle lifecycle;

    boolean failedLast;

    /** When the call that {@link #failedLast} tells of ended, or -1. Successes at rest leave it as it is. */
    long endedAt = -1;

    /** How often a success has followed a failure. */
    volatile long recoveries;

    /** How much of the budget for retries is spent. */
    private double retryDebt;

    Counting(Gate gate) {
        this.gate = gate;
        this.service = gate.service;
        this.calls = gate.calls;
        this.lifecycle = gate.lifecycle;
    }

    /** Counts a try. Unless another is to follow, that is the call's outcome. */
    boolean countTry(Call call, Judgement judgement, long pause, long now) {
        if (pause < 0 || call.responded || call.phase == null || !canAffordRetry()) {
            return count(call, judgement, true, now);
        }
        retryDebt++;
        count(call, judgement, false, now);
        call.responded = true;
        call.uncounted = judgement;
        call.pause = pause;
        return false;
    }

    /** A breaker that is not closed has no room for retries. */
    boolean canAffordRetry() {
        return retryDebt + 1 <= Attempts.BUDGET && lifecycle.phase.state() == CircuitState.CLOSED;
    }

    /**
     * Takes what a call has shown to the totals and the policy. Returns whether it was a success in the present phase.
     *
     * @param last whether that is the call's outcome, after which nothing more of it counts
     */
    boolean count(Call call, Judgement given, boolean last, long now) {
        Phase origin = call.phase;
        Phase current = lifecycle.phase;
        calls.stopAwaiting(call, current);
        call.slowAt = Nanos.NEVER;
        calls.sort(call);
        if (origin == null) {
            return false;
        }
        call.phase = last ? null : origin;
        // The code around a request may hide its failure, which is the service's all the same.
        Judgement judgement = call.inner != null
                        && call.inner.outcome().isFailure()
                        && !given.outcome().isFailure()
                ? call.inner
                : given;
        Call outer = call.countedBy();
        if (outer != null && !last) {
            return false;
        }
        // The first inner failure counts through the outer call. Any that follow it count by themselves.
        if (outer != null
                && !(judgement.outcome().isFailure()
                        && outer.inner != null
                        && outer.inner.outcome().isFailure())) {
            outer.inner = judgement.outcome() == Outcome.IGNORED ? outer.inner : judgement;
            return false;
        }
        Outcome outcome = judgement.outcome();
        if (outcome.isFailure() && !call.listed) {
            call.listed = true;
            service.failures.add(judgement, call.host(), gate.key, call.start < 0 ? -1 : now - call.start, now);
        }
        boolean excused = gate.waiters != null && gate.waiters.excuses(call, outcome, now);
        if (last) {
            service.totals.count(excused && call.work != null ? Judgement.UNRELATED : judgement);
            noteOutcome(outcome, now);
            if (outcome == Outcome.SUCCESS && retryDebt > 0) {
                // A retry that has helped is free.
                retryDebt = Math.max(0, retryDebt - (call.attempts != null && call.attempts.isRetry() ? 1.5 : 0.5));
            }
        }
        boolean isCurrent = origin.number() == current.number();
        if (origin.asksPolicy()) {
            Policy policy = lifecycle.policy;
            if (call.note == null && isCurrent && !call.responded) {
                // It began unwatched: under other settings, or inside a call that has not waited for it.
                call.note = policy.onStart(call.tracked ? call.start : now, calls.awaited);
            }
            Outcome forPolicy = excused || isRepeatedFailure(call, outcome, origin)
                    ? Outcome.IGNORED
                    : origin.state() != CircuitState.CLOSED && lackedSecondSlot(judgement, origin)
                            ? Outcome.SUCCESS
                            : outcome;
            Verdict verdict = policy.onEnd(
                    new Sample(
                            call.tracked ? Math.min(now, call.start + call.idleUntil(now)) : now,
                            now,
                            forPolicy,
                            judgement.kind(),
                            !call.responded,
                            last,
                            isCurrent,
                            call.note),
                    calls.awaited);
            lifecycle.follow(
                    verdict != null && judgement.kind() == Sample.Kind.SLOW
                            ? blamingSlowCalls(verdict, origin)
                            : verdict,
                    now);
        }
        updateAtRest();
        return isCurrent && outcome == Outcome.SUCCESS;
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // Under the lock.
    private void noteOutcome(Outcome outcome, long now) {
        endedAt = outcome == Outcome.IGNORED ? endedAt : now;
        if (failedLast && outcome == Outcome.SUCCESS) {
            recoveries++;
        }
        failedLast = outcome == Outcome.IGNORED ? failedLast : outcome.isFailure();
    }

    /** A success at rest may have come since, unless the last was a failure or ended in the present trouble. */
    boolean knowsLastCall(Phase phase) {
        return endedAt >= 0 && phase.hold() == null && (failedLast || endedAt >= phase.since() || !phase.followsHold());
    }

    /** One bad item must not shut out everybody. Only a probe that finds the service unavailable is news, or work that must not be repeated. */
    private static boolean isRepeatedFailure(Call call, Outcome outcome, Phase origin) {
        return call.work != null
                && outcome.isFailure()
                && call.work.isRepeat()
                && (!outcome.isUnavailable() || (origin.state() == CircuitState.CLOSED && call.work.isSafeToRepeat()));
    }

    /** A probe that failed because this breaker refused its inner call counts as a success, or the breaker could never close. */
    private boolean lackedSecondSlot(Judgement judgement, Phase origin) {
        CircuitBreakerException refusal = judgement.refusal();
        return refusal != null
                && refusal.getState() == origin.state()
                && refusal.getServiceName().equals(service.name)
                && refusal.getKey().equals(Optional.ofNullable(gate.key));
    }

    private static Verdict blamingSlowCalls(Verdict verdict, Phase origin) {
        String reason = origin.state() == CircuitState.CLOSED
                ? verdict.reason() + ", counting slow calls"
                : "a probe was too slow";
        return verdict.to() == CircuitState.CLOSED ? verdict : new Verdict(verdict.to(), reason, verdict.waitNanos());
    }

    void updateAtRest() {
        Phase phase = lifecycle.phase;
        boolean rests = lifecycle.policy.isAtRest()
                && phase.state() == CircuitState.CLOSED
                && !failedLast
                && retryDebt == 0
                && (gate.waiters == null || !gate.waiters.share.isPacing())
                && (gate.key == null || !service.gate.lifecycle.phase.awaitsKeys());
        Phase resting = rests ? phase : null;
        if (gate.atRest != resting) {
            gate.atRest = resting;
        }
    }
}
