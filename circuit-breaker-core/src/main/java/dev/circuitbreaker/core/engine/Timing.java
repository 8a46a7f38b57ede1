package dev.circuitbreaker.core.engine;

import static java.util.Objects.requireNonNull;

import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.core.util.Nanos;
import org.jspecify.annotations.Nullable;

/**
 * What time does at one gate: it ends calls, waits and holds. The gate's lock guards it.
 *
 * <p>The first thing to do under the lock is {@link #catchUp}. Each thing that has fallen due is dated to that moment, however much
 * later it is noticed, so reading changes no decision. The alarm is set only for timeouts, waiting calls and listeners.
 * Anything else is noticed when the gate is next used.
 */
final class Timing {
    /** Keeps a connection that is idle just short of being slow from being looked at without end. */
    private static final long LEAST_PUT_OFF = Nanos.SECOND / 100;

    private final Gate gate;
    private final Service service;
    private final CallList calls;
    private final Lifecycle lifecycle;
    private @Nullable Alarm alarm;

    /** Threads read the clock before they take the lock, so this keeps the time from going backwards. */
    private long latest;

    Timing(Gate gate) {
        this.gate = gate;
        this.service = gate.service;
        this.calls = gate.calls;
        this.lifecycle = gate.lifecycle;
    }

    /** Takes on newer settings, does all that has fallen due in order, and returns the time. Call it under the lock. */
    @SuppressWarnings("ReferenceEquality") // Settings are replaced whole.
    long catchUp(long reading) {
        Settings newest = service.settings;
        if (newest != lifecycle.settings) {
            passTime(newest.madeAt());
            gate.atRest = null;
            lifecycle.adopt(newest, latest);
        }
        passTime(reading);
        return latest;
    }

    private void passTime(long until) {
        for (long due; (due = dueAt()) <= Math.max(latest, until) && due != Nanos.NEVER; ) {
            latest = Math.max(latest, due);
            if (calls.dueAt() == due) {
                onDue(calls.first(), latest);
            } else {
                lifecycle.onDue(latest);
            }
        }
        latest = Math.max(latest, until);
    }

    private long dueAt() {
        return Math.min(calls.dueAt(), lifecycle.dueAt());
    }

    private void onDue(Call call, long at) {
        if (call.timerAt <= at) {
            onTimer(call, at);
        } else if (call.slowAt <= at && call.idleUntil(at) > call.idleAllowed) {
            long more = Math.max(call.idleUntil(at) - call.idleAllowed, LEAST_PUT_OFF);
            call.idleAllowed += more;
            call.slowAt = Nanos.after(call.slowAt, more);
            calls.sort(call);
        } else if (call.slowAt <= at) {
            gate.counting.count(call, Judgement.SLOW, true, at);
        } else {
            // A connection that has been held for long gives up its slot, but has not hung.
            boolean hung = call.isProbeOf(lifecycle.phase) && call.idleUntil(at) == 0;
            calls.stopAwaiting(call, lifecycle.phase);
            calls.sort(call);
            lifecycle.follow(hung ? lifecycle.policy.onOverdue(at, calls.awaited) : null, at);
        }
    }

    /** A call that times out is a failure from this moment, but keeps its slot under the cap until it really ends. */
    private void onTimer(Call call, long at) {
        clearTimer(call);
        if (!call.tracked) {
            gate.waiters().expire(requireNonNull(call.waiter), at);
            return;
        }
        if (call.endsEarly
                && !(call.phase != null
                        && gate.counting.canAffordRetry()
                        && (gate.waiters == null || gate.waiters.isEmpty())
                        && requireNonNull(call.attempts).hasTries(call))) {
            // No other try will follow after all, or a call that waits would take its slot. So this one gets the time
            // that is left.
            startTimer(call, requireNonNull(call.attempts).timeFor(call, at), at);
            calls.sort(call);
            return;
        }
        gate.counting.countTry(call, Judgement.timedOut(call.timeout(null)), call.endsEarly ? 0 : -1, at);
        if (lifecycle.settings.enforces()) {
            call.timedOut = true;
            gate.afterLock(call::stop);
        }
    }

    /** The caller puts the call in the list. */
    void startTimer(Call call, long nanos, long now) {
        if (nanos == Nanos.NEVER) {
            return;
        }
        if (service.clock.hasOwnTicker()) {
            Scheduler scheduler = service.clock.scheduler;
            boolean waits = call.waiter != null && call.waiter.isQueued();
            call.cancelAlarm = scheduler.at(Nanos.after(scheduler.now(), nanos), () -> ring(call, waits));
        } else {
            calls.setTimer(call, Nanos.after(now, nanos));
            alarm().ringBy(call.timerAt, true, now);
        }
    }

    void clearTimer(Call call) {
        if (call.cancelAlarm != null) {
            call.cancelAlarm.run();
            call.cancelAlarm = null;
        }
        calls.setTimer(call, Nanos.NEVER);
        calls.sort(call);
    }

    void stopTimer(Call call) {
        if (call.hasTimeout()) {
            synchronized (gate) {
                clearTimer(call);
            }
        }
    }

    /** Runs on the scheduler's thread: for the gate's alarm, or for a call's own, which was set for its wait or for its timeout. */
    void ring(@Nullable Call call, boolean forWait) {
        synchronized (gate) {
            long now = catchUp(service.clock.now());
            if (call != null && call.cancelAlarm != null && forWait != call.tracked) {
                onTimer(call, now);
            }
            gate.serveWaiters(now);
            if (call == null && alarm().hasRung(now)) {
                setAlarm(now);
            }
        }
        gate.runAfterLock();
        if (gate.hasNews) {
            service.clock.callBack(gate::announce);
        }
    }

    /** Sets the alarm for the next thing that somebody would miss: a timeout, a waiting call's turn, or news for listeners. */
    void setAlarm(long now) {
        WaitQueue waiters = gate.waiters;
        boolean waiting = waiters != null && !waiters.isEmpty();
        if (waiting || calls.timed > 0) {
            alarm().ringBy(Math.min(dueAt(), waiters == null ? Nanos.NEVER : waiters.nextTurnAt), true, now);
        }
        Phase phase = lifecycle.phase;
        if (!service.stopped
                && !service.listeners.isEmpty()
                && (phase.hold() != null || phase.state() == CircuitState.OPEN)
                && lifecycle.dueAt() != Nanos.NEVER) {
            alarm().ringBy(lifecycle.dueAt(), false, now);
        }
    }

    /** An alarm for the end of an earlier hold may be weeks away. */
    void resetAlarm() {
        // An alarm that is due still has to ring, because a read runs no listeners.
        if (alarm != null && !alarm.isDue(latest)) {
            alarm.cancel();
        }
        setAlarm(latest);
    }

    private Alarm alarm() {
        if (alarm == null) {
            alarm = new Alarm(service.clock, () -> ring(null, false));
        }
        return alarm;
    }
}
