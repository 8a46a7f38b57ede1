package dev.circuitbreaker.core;

import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/** Counts since start-up. They never fall, and no decision reads them. */
final class Totals {
    final LongAdder successes = new LongAdder();
    final LongAdder failures = new LongAdder();
    final LongAdder ignored = new LongAdder();
    final LongAdder rejected = new LongAdder();
    final LongAdder wouldReject = new LongAdder();
    final LongAdder fallbacks = new LongAdder();
    /** Only a class name: messages can hold secrets, and exceptions can hold anything. */
    volatile @Nullable String lastFailure;

    private final Map<CircuitState, Long> transitions = new EnumMap<>(CircuitState.class);

    void count(Outcome outcome) {
        (outcome == Outcome.SUCCESS ? successes : outcome.isFailure() ? failures : ignored).increment();
    }

    void countSlow(long calls) {
        failures.add(calls);
        lastFailure = "slow call";
    }

    synchronized void countTransition(CircuitState to) {
        transitions.merge(to, 1L, Long::sum);
    }

    synchronized Map<CircuitState, Long> transitions() {
        return Map.copyOf(transitions);
    }
}
