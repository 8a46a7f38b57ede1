package dev.circuitbreaker.core;

import org.jspecify.annotations.Nullable;

/** Admits every call, and asks its rule after each whether to open. It is its own ticket. */
final class Closed extends Phase implements Ticket {
    private final TripRule rule;

    Closed(StateMachine machine, String reason) {
        super(machine, reason, System.currentTimeMillis());
        this.rule = TripRule.of(machine.config());
    }

    @Override
    CircuitState state() {
        return CircuitState.CLOSED;
    }

    @Override
    Admission admit() {
        return this;
    }

    @Override
    @Nullable
    Refusal peek() {
        return null;
    }

    @Override
    public void end(Outcome outcome) {
        machine.service.totals.count(outcome);
        String verdict = outcome == Outcome.SUCCESS ? rule.onSuccess() : outcome.isFailure() ? rule.onFailure() : null;
        if (verdict != null) {
            long now = machine.now();
            machine.change(this, () -> Open.failed(machine, verdict, now, new FixedRecovery(machine.config())));
        }
    }
}
