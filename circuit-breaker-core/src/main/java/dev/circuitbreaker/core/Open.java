package dev.circuitbreaker.core;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Refuses every call until its wait is over. There is no timer: the next caller or reader ends it. */
final class Open extends Phase {
    private static final Duration LONGEST_ASKED_WAIT = Duration.ofMinutes(10);

    /** Why the outage began, which stays part of the reason while probes fail. */
    private final String cause;

    private final long openedAt;
    private final long waitNanos;
    /** The part of the wait that the recovery rule may not cut short. */
    private final long askedNanos;

    private final RecoveryRule recovery;

    private Open(
            StateMachine machine, String cause, String reason, long ruleNanos, long askedNanos, RecoveryRule recovery) {
        super(
                machine,
                askedNanos > ruleNanos ? reason + ", and the service asked for a wait" : reason,
                System.currentTimeMillis());
        this.cause = cause;
        this.openedAt = machine.now();
        this.waitNanos = Math.max(ruleNanos, askedNanos);
        this.askedNanos = askedNanos;
        this.recovery = recovery;
    }

    static Open failed(StateMachine machine, String cause, Outcome last, RecoveryRule recovery) {
        return new Open(machine, cause, cause, recovery.firstWait(), asked(machine, last), recovery);
    }

    static Open failedAgain(StateMachine machine, String cause, String setback, Outcome probe, RecoveryRule recovery) {
        return new Open(
                machine,
                cause,
                setback + "; it opened after: " + cause,
                recovery.waitAfterFailedProbe(),
                asked(machine, probe),
                recovery);
    }

    private static long asked(StateMachine machine, Outcome last) {
        Duration cap = machine.config().maxOpenTimeout().orElse(LONGEST_ASKED_WAIT);
        return Math.min(TimeUnit.NANOSECONDS.convert(last.askedWait()), TimeUnit.NANOSECONDS.convert(cap));
    }

    @Override
    CircuitState state() {
        return CircuitState.OPEN;
    }

    @Override
    @Nullable
    Refusal peek() {
        long waited = machine.now() - openedAt;
        return isOver(waited) ? null : new Refusal(CircuitState.OPEN, waitNanos - waited, false);
    }

    @Override
    @Nullable
    Admission admit(long start) {
        Refusal refusal = peek();
        if (refusal == null) {
            startProbing();
        } else {
            recovery.onRefusal();
        }
        return refusal;
    }

    @Override
    void notice() {
        if (peek() == null) {
            startProbing();
        }
    }

    @Override
    boolean isAbandoned(long now) {
        return now - openedAt >= waitNanos;
    }

    private boolean isOver(long waited) {
        return waited >= waitNanos || (waited >= askedNanos && recovery.cutsShort(waited));
    }

    private void startProbing() {
        long waited = Math.min(machine.now() - openedAt, waitNanos);
        // Dated to when the wait ended, however much later somebody noticed.
        long endedMillis = Math.min(System.currentTimeMillis(), sinceMillis + TimeUnit.NANOSECONDS.toMillis(waited));
        machine.change(
                this,
                () -> new HalfOpen(
                        machine,
                        cause,
                        "probing after " + Text.roughly(Duration.ofNanos(waited)) + " open",
                        endedMillis,
                        RecoveryRule.fitting(machine, recovery)));
    }
}
