package dev.circuitbreaker.core;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Admits a few probes at a time. The state machine's lock guards its fields, and its probes'. */
final class HalfOpen extends Phase {
    private final String cause;
    private RecoveryRule recovery;
    /** The probes that hold a slot, and the oldest silent one, which is the first to become slow. */
    private final List<Probe> running = new ArrayList<>();

    private @Nullable Probe latest;

    HalfOpen(StateMachine machine, String cause, String reason, long sinceMillis, RecoveryRule recovery) {
        super(machine, reason, sinceMillis);
        this.cause = cause;
        this.recovery = recovery;
    }

    @Override
    CircuitState state() {
        return CircuitState.HALF_OPEN;
    }

    @Override
    @Nullable
    Admission admit(long start) {
        notice();
        synchronized (machine) {
            long now = machine.now();
            if (!machine.isIn(this)) {
                return null;
            }
            if (!hasSlot(now)) {
                recovery.onRefusal();
                return Refusal.NO_SLOT;
            }
            Probe probe = new Probe(now, recovery.onProbe(now));
            running.add(probe);
            running.subList(1, running.size()).removeIf(other -> !other.holdsSlot(now));
            latest = probe;
            return probe;
        }
    }

    @Override
    @Nullable
    Refusal peek() {
        synchronized (machine) {
            return hasSlot(machine.now()) ? null : Refusal.NO_SLOT;
        }
    }

    @Override
    void notice() {
        if (machine.config().slowCallThreshold().isPresent()) {
            machine.change(this, () -> {
                long now = machine.now();
                List<Probe> slow =
                        running.stream().filter(probe -> probe.isSlow(now)).toList();
                slow.forEach(probe -> probe.counted = true);
                return slow.isEmpty() ? null : tooSlow(slow.size());
            });
        }
    }

    @Override
    boolean isAbandoned(long now) {
        return latest == null || !latest.holdsSlot(now);
    }

    @Override
    void reconfigure(CircuitBreakerConfig before, CircuitBreakerConfig now) {
        recovery = RecoveryRule.fitting(machine, recovery);
    }

    private boolean hasSlot(long now) {
        int held = 0;
        for (Probe probe : running) {
            held += probe.holdsSlot(now) ? 1 : 0;
        }
        return held < recovery.slots();
    }

    private @Nullable Phase tooSlow(int probes) {
        machine.service.totals.countSlow(probes);
        return machine.isIn(this)
                ? Open.failedAgain(machine, cause, "a probe was too slow", Outcome.FAILURE, recovery)
                : null;
    }

    private @Nullable Phase judge(Probe probe, Outcome outcome) {
        if (probe.counted) {
            return null;
        }
        running.remove(probe);
        if (!outcome.isFailure() && probe.isSlow(machine.now())) {
            return tooSlow(1);
        }
        machine.service.totals.count(outcome);
        if (!machine.isIn(this)) {
            return null;
        }
        if (outcome.isFailure()) {
            return recovery.isOldNews(probe.startedAt)
                    ? null
                    : Open.failedAgain(machine, cause, "a probe failed", outcome, recovery);
        }
        String verdict = outcome == Outcome.SUCCESS ? recovery.onGoodProbe(probe.startedAt) : null;
        return verdict == null ? null : new Closed(machine, verdict);
    }

    private final class Probe implements Ticket {
        private final long startedAt;
        private final long patience;
        /** Already counted as slow. */
        private boolean counted;

        Probe(long startedAt, long patience) {
            this.patience = patience;
            this.startedAt = startedAt;
        }

        boolean holdsSlot(long now) {
            return now - startedAt < patience;
        }

        boolean isSlow(long now) {
            return machine.config()
                    .slowCallThreshold()
                    .filter(threshold -> Duration.ofNanos(now - startedAt).compareTo(threshold) > 0)
                    .isPresent();
        }

        @Override
        public @Nullable Ticket responded(long start) {
            end(start, Outcome.SUCCESS);
            return null;
        }

        @Override
        public void end(long start, Outcome outcome) {
            machine.update(() -> judge(this, outcome));
        }
    }
}
