package dev.circuitbreaker.core;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Open or closed because somebody said so, whatever the calls show. Held closed, it is its calls' ticket. */
final class Held extends Phase implements Ticket {
    final Order order;

    Held(StateMachine machine, Order order) {
        super(machine, order.describe(), order.givenMillis);
        this.order = order;
    }

    @Override
    CircuitState state() {
        return order.command.state();
    }

    @Override
    @Nullable
    Admission admit(long start) {
        notice();
        if (!machine.isIn(this)) {
            return null;
        }
        return state() == CircuitState.OPEN ? peek() : this;
    }

    @Override
    @Nullable
    Refusal peek() {
        if (state() == CircuitState.CLOSED) {
            return null;
        }
        return order.command.duration() == null
                ? Refusal.FORCED
                : new Refusal(CircuitState.OPEN, timeLeft().toNanos(), true);
    }

    Duration timeLeft() {
        return Duration.ofNanos(Math.max(1, order.left(machine.now())));
    }

    @Override
    void notice() {
        if (order.command.duration() != null && order.left(machine.now()) <= 0) {
            long endedMillis = Math.min(
                    System.currentTimeMillis(), order.until().orElseThrow().toEpochMilli());
            machine.change(
                    this,
                    () -> state() == CircuitState.OPEN
                            ? new HalfOpen(
                                    machine,
                                    "a hold",
                                    "probing after the hold ended",
                                    endedMillis,
                                    RecoveryRule.fitting(machine, null))
                            : new Closed(machine, "protecting again after the hold ended"));
        }
    }

    @Override
    boolean isAbandoned(long now) {
        return order.left(now) <= 0;
    }

    @Override
    public void end(long start, Outcome outcome) {
        machine.service.totals.count(outcome);
    }
}
