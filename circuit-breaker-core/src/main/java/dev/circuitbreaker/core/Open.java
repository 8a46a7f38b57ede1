package dev.circuitbreaker.core;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Refuses every call until its wait is over. There is no timer: the next caller or reader ends it. */
final class Open extends Phase {
    private static final long FOREVER = -1;
    private static final Duration LONGEST_ASKED_WAIT = Duration.ofMinutes(10);

    private final long openedAt;
    private final long waitNanos;
    private final RecoveryRule recovery;

    private Open(StateMachine machine, String reason, long openedAt, long waitNanos, RecoveryRule recovery) {
        super(machine, reason, System.currentTimeMillis());
        this.openedAt = openedAt;
        this.waitNanos = waitNanos;
        this.recovery = recovery;
    }

    static Open failed(StateMachine machine, String reason, Outcome last, RecoveryRule recovery) {
        return atLeastAsAsked(machine, reason, recovery.firstWait(), last, recovery);
    }

    static Open failedAgain(StateMachine machine, String reason, Outcome probe, RecoveryRule recovery) {
        return atLeastAsAsked(machine, reason, recovery.waitAfterFailedProbe(), probe, recovery);
    }

    private static Open atLeastAsAsked(
            StateMachine machine, String reason, long wait, Outcome last, RecoveryRule recovery) {
        Duration cap = machine.config().maxOpenTimeout().orElse(LONGEST_ASKED_WAIT);
        long asked = Math.min(TimeUnit.NANOSECONDS.convert(last.askedWait()), TimeUnit.NANOSECONDS.convert(cap));
        String why = asked > wait ? reason + ", and the service asked for a wait" : reason;
        return new Open(machine, why, machine.now(), Math.max(wait, asked), recovery);
    }

    static Open forced(StateMachine machine, String reason) {
        return new Open(machine, reason, 0, FOREVER, new FixedRecovery(machine));
    }

    @Override
    CircuitState state() {
        return CircuitState.OPEN;
    }

    @Override
    boolean isForced() {
        return waitNanos == FOREVER;
    }

    @Override
    @Nullable
    Refusal peek() {
        if (waitNanos == FOREVER) {
            return Refusal.FORCED;
        }
        long left = left();
        return left > 0 ? new Refusal(CircuitState.OPEN, left) : null;
    }

    @Override
    @Nullable
    Admission admit(long start) {
        Refusal refusal = peek();
        if (refusal == null) {
            startProbing();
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
        return waitNanos != FOREVER && now - openedAt >= waitNanos;
    }

    private long left() {
        return waitNanos - Math.max(0, machine.now() - openedAt);
    }

    private void startProbing() {
        // Dated to when the wait ended, however much later somebody noticed.
        long endedMillis = Math.max(sinceMillis, System.currentTimeMillis() + TimeUnit.NANOSECONDS.toMillis(left()));
        String waited = "probing after " + Text.roughly(Duration.ofNanos(waitNanos)) + " open";
        machine.change(this, () -> new HalfOpen(machine, waited, endedMillis, recovery));
    }
}
