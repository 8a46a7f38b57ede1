package dev.circuitbreaker.core;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Admits every call, and asks its rule after each whether to open. It is the ticket of calls that nothing times. */
final class Closed extends Phase implements Ticket {
    private volatile TripRule rule;
    private volatile @Nullable SlowCalls slowCalls;

    Closed(StateMachine machine, String reason) {
        super(machine, reason, System.currentTimeMillis());
        CircuitBreakerConfig config = machine.config();

        this.rule = TripRule.of(machine, config, null);
        this.slowCalls = slowCalls(config);
    }

    private @Nullable SlowCalls slowCalls(CircuitBreakerConfig config) {
        return config.slowCallThreshold()
                .map(threshold -> new SlowCalls(this, threshold))
                .orElse(null);
    }

    @Override
    void reconfigure(CircuitBreakerConfig before, CircuitBreakerConfig now) {
        boolean sameWindow = before.windowDuration().equals(now.windowDuration())
                && (now.windowDuration().isPresent() || before.windowCalls() == now.windowCalls());
        rule = TripRule.of(machine, now, sameWindow || !(rule instanceof FailureRate) ? rule : null);
        if (!before.slowCallThreshold().equals(now.slowCallThreshold())) {
            slowCalls = slowCalls(now);
        }
    }

    @Override
    CircuitState state() {
        return CircuitState.CLOSED;
    }

    @Override
    long start() {
        return slowCalls != null || rule.timesNextCall() ? machine.now() : UNTIMED;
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
            judgeSlow(watched.takeOverdue(start));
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
            judgeSlow(watched.takeOverdue(machine.now()));
        }
    }

    @Override
    Optional<Window.Counts> window() {
        return rule.counts();
    }

    @Override
    public void end(long start, Outcome outcome) {
        // A key may not have seen new settings since it admitted this call.
        machine.latest();
        machine.service.totals.count(outcome);
        TripRule judge = rule;
        judge.onAnswer(start, outcome == Outcome.SUCCESS);
        String verdict = null;
        if (outcome == Outcome.SUCCESS) {
            verdict = judge.onSuccess();
            machine.settle(this);
        } else if (outcome.isFailure()) {
            verdict = judge.onFailure();
            machine.disturb();
        }
        if (verdict != null) {
            open(verdict, outcome);
        }
    }

    boolean isAtRest() {
        return slowCalls == null && rule.isAtRest();
    }

    @Override
    public Ticket responded(long start) {
        rule.onAnswer(start, true);
        return this;
    }

    void judgeSlow(long calls) {
        for (long i = 0; i < calls; i++) {
            String verdict = rule.onFailure();
            machine.disturb();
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
