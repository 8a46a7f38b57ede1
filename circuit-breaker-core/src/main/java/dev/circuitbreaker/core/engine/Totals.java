package dev.circuitbreaker.core.engine;

import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.core.Outcome;
import dev.circuitbreaker.core.rules.Refusal;
import dev.circuitbreaker.core.util.Nanos;
import java.util.Collections;
import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/** The counts of a name and its keys since start-up. They never fall, and no decision reads them. */
final class Totals {
    /** Long enough to bridge the gaps between bursts, and short enough to show a repair. */
    static final long LATELY = 30 * Nanos.SECOND;

    final LongAdder successes = new LongAdder();
    final LongAdder failures = new LongAdder();
    final LongAdder ignored = new LongAdder();
    final LongAdder rejected = new LongAdder();
    final LongAdder wouldReject = new LongAdder();
    final LongAdder fallbacks = new LongAdder();
    final LongAdder retries = new LongAdder();

    /** By the state entered. It is replaced whole. */
    volatile Map<CircuitState, Long> transitions = Map.of();

    /** Replaced once a second at most, and a race only loses one such update. */
    volatile Refusals refusals = new Refusals(-LATELY, 0, 0, false, null);

    /**
     * The latest run of refusals.
     *
     * @param before the total of refusals before the run
     * @param byCap whether the latest was by a closed breaker at its limit
     */
    record Refusals(
            long lastAt,
            long sinceMillis,
            long before,
            boolean byCap,
            @Nullable String key) {
        boolean isRecent(long now) {
            return now - lastAt < LATELY;
        }

        /** Returns whether it is part of the present trouble. An outage is one run, however few calls come. */
        boolean isOf(Phase phase, long now) {
            return isRecent(now) || (phase.state() != CircuitState.CLOSED && sinceMillis >= phase.troubleMillis());
        }
    }

    void count(Judgement judgement) {
        Outcome outcome = judgement.outcome();
        (outcome == Outcome.SUCCESS ? successes : outcome.isFailure() ? failures : ignored).increment();
    }

    void countRefusal(Refusal refusal, Phase phase, @Nullable String key, long now) {
        Refusals run = refusals;
        if (now - run.lastAt >= Nanos.SECOND) {
            boolean byCap = refusal.state() == CircuitState.CLOSED;
            refusals = run.isOf(phase, now)
                    ? new Refusals(now, run.sinceMillis, run.before, byCap, key)
                    : new Refusals(now, System.currentTimeMillis(), rejected.sum(), byCap, key);
        }
        rejected.increment();
    }

    synchronized void countTransition(CircuitState entered) {
        Map<CircuitState, Long> more = new EnumMap<>(CircuitState.class);
        more.putAll(transitions);
        more.merge(entered, 1L, Long::sum);
        transitions = Collections.unmodifiableMap(more);
    }
}
