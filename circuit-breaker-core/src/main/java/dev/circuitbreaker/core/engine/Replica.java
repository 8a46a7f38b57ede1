package dev.circuitbreaker.core.engine;

import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.core.Outcome;
import dev.circuitbreaker.core.rules.Outliers;
import dev.circuitbreaker.core.rules.Verdict;

/** One replica, and the gate that shows its state. Beyond {@code max-keys} that is the name's own gate, which it leaves alone. */
final class Replica extends Outliers.Health {
    final Gate gate;
    volatile long listedAt;

    private Replica(Gate gate) {
        this.gate = gate;
    }

    static Replica shownBy(Gate gate) {
        return gate.read(now -> {
            if (gate.key != null && !gate.isReplica) {
                gate.isReplica = true;
                gate.lifecycle.policy = gate.lifecycle.newPolicy(gate.lifecycle.settings.config(), now);
            }
            return new Replica(gate);
        });
    }

    boolean followUnlessHeld(Verdict verdict) {
        Lifecycle lifecycle = gate.lifecycle;
        return gate.isReplica
                && gate.read(now -> {
                    boolean free = lifecycle.phase.hold() == null;
                    lifecycle.follow(free && verdict.to() != lifecycle.phase.state() ? verdict : null, now);
                    return free;
                });
    }

    /** Where calls pass the name's own gate too, they are in the totals already. */
    void count(Judgement judgement, String address, long nanos) {
        Service service = gate.service;
        boolean counts = !service.hasOwnCalls;
        if (judgement.outcome().isFailure()) {
            Call.blame(address);
            if (counts) {
                service.failures.add(judgement, address, gate.key, nanos, service.clock.now());
            }
        } else if (judgement.outcome() == Outcome.SUCCESS) {
            if (!isOut() && gate.lifecycle.phase.state() != CircuitState.CLOSED) {
                followUnlessHeld(new Verdict(CircuitState.CLOSED, "it answers"));
            }
            if (counts && service.gate.lifecycle.phase.awaitsKeys()) {
                service.gate.onKeySuccess();
            }
        }
        if (counts) {
            service.totals.count(judgement);
        }
    }
}
