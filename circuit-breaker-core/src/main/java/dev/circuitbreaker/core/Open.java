package dev.circuitbreaker.core;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Refuses every call until its wait is over. There is no timer: the next caller or reader ends it. */
final class Open extends Phase {
    private static final long FOREVER = -1;

    private final long openedAt;
    private final long waitNanos;
    private final RecoveryRule recovery;

    private Open(StateMachine machine, String reason, long openedAt, long waitNanos, RecoveryRule recovery) {
        super(machine, reason, System.currentTimeMillis());
        this.openedAt = openedAt;
        this.waitNanos = waitNanos;
        this.recovery = recovery;
    }

    static Open failed(StateMachine machine, String reason, long now, RecoveryRule recovery) {
        return new Open(machine, reason, now, recovery.nextWait(), recovery);
    }

    static Open forced(StateMachine machine, String reason) {
        return new Open(machine, reason, 0, FOREVER, new FixedRecovery(machine.config()));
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
    Admission admit() {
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
