package dev.circuitbreaker.core;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Admits every call, and asks its rule after each whether to open. It is the ticket of calls that nothing times. */
final class Closed extends Phase implements Ticket {
    private final TripRule rule;
    private final @Nullable SlowCalls slowCalls;

    Closed(StateMachine machine, String reason) {
        super(machine, reason, System.currentTimeMillis());
        this.rule = TripRule.of(machine);
        this.slowCalls = machine.config()
                .slowCallThreshold()
                .map(threshold -> new SlowCalls(this, threshold))
                .orElse(null);
    }

    @Override
    CircuitState state() {
        return CircuitState.CLOSED;
    }

    boolean timesNextCall() {
        return slowCalls != null || rule.timesNextCall();
    }

    @Override
    @Nullable
    Admission admit(long start) {
        SlowCalls watched = slowCalls;
        if (start == UNTIMED) {
            // With slow calls to watch, this happens only to a call that arrived as the phase began.
            return this;
        }
        if (watched != null) {
            countSlow(watched.takeOverdue(start));
        }
        // Where every call is timed for another reason, the rule still gets only its sample.
        String verdict = watched == null || rule.timesNextCall() ? rule.onStart(start) : null;
        if (verdict != null) {
            open(verdict, Outcome.FAILURE);
        }
        return !machine.isIn(this) ? null : watched == null ? this : watched.join(start);
    }

    @Override
    @Nullable
    Refusal peek() {
        return null;
    }

    @Override
    void notice() {
        SlowCalls watched = slowCalls;
        if (watched != null) {
            countSlow(watched.takeOverdue(machine.now()));
        }
    }

    @Override
    Optional<Window.Counts> window() {
        return rule.counts();
    }

    @Override
    public void end(long start, Outcome outcome) {
        machine.service.totals.count(outcome);
        rule.onAnswer(start, outcome == Outcome.SUCCESS);
        String verdict = outcome == Outcome.SUCCESS ? rule.onSuccess() : outcome.isFailure() ? rule.onFailure() : null;
        if (verdict != null) {
            open(verdict, outcome);
        }
    }

    @Override
    public Ticket responded(long start) {
        rule.onAnswer(start, true);
        return this;
    }

    void countSlow(long calls) {
        if (calls == 0) {
            return;
        }
        machine.service.totals.countSlow(calls);
        for (long i = 0; i < calls; i++) {
            String verdict = rule.onFailure();
            if (verdict != null) {
                open(verdict + ", counting slow calls", Outcome.FAILURE);
                return;
            }
        }
    }

    private void open(String verdict, Outcome last) {
        machine.change(this, () -> Open.failed(machine, verdict, last, rule.recovery(machine)));
    }
}
