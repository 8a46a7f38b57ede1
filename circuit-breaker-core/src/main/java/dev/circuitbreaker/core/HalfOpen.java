package dev.circuitbreaker.core;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Admits a few probes at a time. The state machine's lock guards its fields. */
final class HalfOpen extends Phase {
    private final RecoveryRule recovery;
    /** The probes that hold a slot. */
    private final List<Probe> running = new ArrayList<>();

    private int successes;

    HalfOpen(StateMachine machine, String reason, long sinceMillis, RecoveryRule recovery) {
        super(machine, reason, sinceMillis);
        this.recovery = recovery;
    }

    @Override
    CircuitState state() {
        return CircuitState.HALF_OPEN;
    }

    @Override
    @Nullable
    Admission admit() {
        long now = machine.now();
        synchronized (machine) {
            if (!machine.isIn(this)) {
                return null;
            }
            if (!hasSlot(now)) {
                return Refusal.NO_SLOT;
            }
            Probe probe = new Probe(now);
            running.add(probe);
            return probe;
        }
    }

    @Override
    @Nullable
    Refusal peek() {
        long now = machine.now();
        synchronized (machine) {
            return hasSlot(now) ? null : Refusal.NO_SLOT;
        }
    }

    private boolean hasSlot(long now) {
        running.removeIf(probe -> now - probe.startedAt >= recovery.patience());
        return running.size() < recovery.slots(successes);
    }

    private @Nullable Phase judge(Probe probe, Outcome outcome, long now) {
        running.remove(probe);
        if (outcome.isFailure()) {
            return Open.failed(machine, "a probe failed", now, recovery);
        }
        if (outcome == Outcome.SUCCESS && recovery.closes(++successes)) {
            return new Closed(machine, Text.count(successes, "probe", "probes") + " succeeded");
        }
        return null;
    }

    private final class Probe implements Ticket {
        private final long startedAt;

        Probe(long startedAt) {
            this.startedAt = startedAt;
        }

        @Override
        public void end(Outcome outcome) {
            machine.service.totals.count(outcome);
            long now = machine.now();
            machine.change(HalfOpen.this, () -> judge(this, outcome, now));
        }
    }
}
