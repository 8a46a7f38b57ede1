package dev.circuitbreaker.core.engine;

import static java.util.Objects.requireNonNullElse;

import dev.circuitbreaker.core.CircuitBreakerException;
import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.core.Outcome;
import dev.circuitbreaker.core.rules.Refusal;
import dev.circuitbreaker.core.rules.Share;
import dev.circuitbreaker.core.util.Nanos;
import java.util.LinkedHashSet;
import java.util.Set;

/**
 * The calls that wait at one gate, guarded by its lock. Whoever frees a slot or changes the phase lets in those at the front, so
 * nothing polls, and a release costs the same however many wait.
 */
public final class WaitQueue {
    /** For a name and all its keys. One more is refused. */
    public static final int MAX_WAITING = 200_000;

    final Share share = new Share();
    /** When time alone may let background work go on. */
    long nextTurnAt = Nanos.NEVER;

    private final Gate gate;
    /** Calls inside one that has a slot come first, since the others may be waiting for that very slot. */
    private final Set<Waiter> nested = new LinkedHashSet<>();

    private final Set<Waiter> foreground = new LinkedHashSet<>();

    /** Background calls that hold something while they wait, such as a transaction, and so leave when the breaker opens. */
    private final Set<Waiter> holding = new LinkedHashSet<>();

    private final Set<Waiter> background = new LinkedHashSet<>();

    WaitQueue(Gate gate) {
        this.gate = gate;
    }

    boolean isEmpty() {
        return nested.isEmpty() && foreground.isEmpty() && holding.isEmpty() && background.isEmpty();
    }

    /** Looks only at the work that has waited longest, so that it costs the same however many wait. */
    long leastTimeLeft() {
        long ends = background.isEmpty() ? Nanos.NEVER : background.iterator().next().workEnds;
        return ends == Nanos.NEVER ? ends : Math.max(0, ends - gate.service.clock.scheduler.now());
    }

    /** Answers a call at once if it can, and otherwise queues it. */
    void join(Waiter waiter, long now) {
        Call call = waiter.call;
        Set<Waiter> lane = sharesSlot(call)
                ? nested
                : !waiter.isBackground ? foreground : waiter.outlastsOutage ? background : holding;
        if ((lane == nested || (foreground.isEmpty() && lane.isEmpty())) && tryAnswer(waiter, now)) {
            return;
        }
        gate.noteDemand(call, now);
        if (!waiter.isBackground) {
            share.onForeground(false);
        }
        waiter.heldBy = requireNonNullElse(gate.refusalOf(call, now), Refusal.limit(gate.lifecycle.phase.state()));
        if (waiter.nanos == 0 || gate.service.waiting.get() >= MAX_WAITING) {
            call.refusal = waiter.heldBy;
            return;
        }
        gate.service.waiting.incrementAndGet();
        gate.service.gatesWithWaiters.add(gate);
        lane.add(waiter);
        waiter.lane = lane;
        waiter.hasQueued = true;
        gate.timing.startTimer(call, waiter.nanos, now);
        gate.calls.sort(call);
        // A command may have come since this gate looked, and before it was listed as having waiters.
        gate.serveWaiters(gate.timing.catchUp(now));
    }

    private boolean sharesSlot(Call call) {
        return call.sharesSlot() || call.sharesProbe(gate.lifecycle.phase);
    }

    /** Lets the call in or refuses it, or else returns false because it has to wait. */
    private boolean tryAnswer(Waiter waiter, long now) {
        Call call = waiter.call;
        Refusal refusal = gate.refusalOf(call, now);
        if (refusal == null) {
            refusal = gate.refusalOf(call, gate.review(call, now));
        }
        if (refusal == null && waiter.isBackground && !sharesSlot(call) && givesWay(now)) {
            return false;
        }
        if (refusal != null && gate.lifecycle.settings.enforces(refusal) && waitsOut(waiter, refusal.kind())) {
            nextTurnAt = refusal.waitNanos() > 0 ? Nanos.after(now, refusal.waitNanos()) : nextTurnAt;
            return false;
        }
        remove(waiter);
        if (waiter.way == Waiter.Way.BETWEEN_TRIES) {
            return true;
        }
        if (refusal != null) {
            gate.noteDemand(call, now);
            call.refusal = refusal;
            return true;
        }
        gate.admit(call, now);
        if (waiter.isBackground) {
            share.onBackground(now);
        } else {
            share.onForeground(true);
        }
        return true;
    }

    private static boolean waitsOut(Waiter waiter, CircuitBreakerException.Kind refusal) {
        return refusal == CircuitBreakerException.Kind.LIMIT
                || (waiter.isBackground && (waiter.outlastsOutage || refusal == CircuitBreakerException.Kind.PROBING));
    }

    /** Returns whether background work is to leave a free slot to others, or is being paced. */
    private boolean givesWay(long now) {
        if (!gate.lifecycle.settings.enforces() || gate.lifecycle.phase.hold() != null) {
            return false;
        }
        int limit = Snapshot.limit(gate);
        if (limit > 0 && !share.leavesRoom(Snapshot.running(gate), limit)) {
            return true;
        }
        long pause = share.untilBackground(now);
        nextTurnAt = pause > 0 ? now + pause : nextTurnAt;
        return pause > 0;
    }

    /** Answers the calls whose turn has come. */
    void serve(long now) {
        nextTurnAt = Nanos.NEVER;
        while (answerFirst(nested, now)
                || answerFirst(!foreground.isEmpty() ? foreground : holding.isEmpty() ? background : holding, now)) {
            // Each answer may make room for the next.
        }
        if (!isEmpty() && gate.lifecycle.policy.limit() > 0) {
            // A limit that keeps calls waiting is in use, though it refuses none.
            gate.lifecycle.policy.onRefusal(now);
        }
    }

    private boolean answerFirst(Set<Waiter> lane, long now) {
        return !lane.isEmpty() && tryAnswer(lane.iterator().next(), now);
    }

    /** Refuses a call whose wait is over. */
    void expire(Waiter waiter, long now) {
        remove(waiter);
        waiter.call.refusal = requireNonNullElse(gate.refusalOf(waiter.call, now), waiter.heldBy);
    }

    void remove(Waiter waiter) {
        if (waiter.lane == null) {
            return;
        }
        waiter.lane.remove(waiter);
        waiter.lane = null;
        gate.timing.clearTimer(waiter.call);
        gate.afterLock(waiter::wake);
        gate.service.waiting.decrementAndGet();
        if (isEmpty()) {
            gate.service.gatesWithWaiters.remove(gate);
            nextTurnAt = Nanos.NEVER;
        }
    }

    /**
     * Takes a call's outcome, and returns whether to keep it from the policy. A quota that background work has used up is cured by
     * pacing that work, and must not open the breaker for everybody.
     */
    boolean excuses(Call call, Outcome outcome, long now) {
        if (outcome == Outcome.SUCCESS && share.isPacing()) {
            share.onSuccess(now);
        }
        if (!outcome.isThrottled() || !gate.lifecycle.settings.enforces()) {
            return false;
        }
        return share.onThrottled(call.work != null, outcome.retryAfter(), now)
                && (call.work != null || gate.lifecycle.phase.state() == CircuitState.CLOSED);
    }
}
