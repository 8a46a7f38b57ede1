package dev.circuitbreaker.core.state;

import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.core.Ending;
import dev.circuitbreaker.core.Outcome;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/** Counts since start-up. They never fall, and no decision reads them. */
public final class Totals {

    public final LongAdder successes = new LongAdder();
    public final LongAdder failures = new LongAdder();
    public final LongAdder ignored = new LongAdder();
    public final LongAdder rejected = new LongAdder();
    public final LongAdder wouldReject = new LongAdder();
    public final LongAdder fallbacks = new LongAdder();
    public final AtomicLong evictedKeys = new AtomicLong();

    /** Unlike the rest, this falls again. A call that began while the settings did not ask for it is left out. */
    public final LongAdder inFlight = new LongAdder();

    public volatile Refusals refusals = Refusals.NONE;
    /** Only a class name: messages can hold secrets, and exceptions can hold anything. */
    public volatile @Nullable String lastFailure;

    private volatile Map<CircuitState, Long> transitions = Map.of();

    void count(Outcome outcome, Ending ending) {
        if (outcome.isFailure()) {
            Object seen = ending instanceof Ending.Threw threw
                    ? threw.thrown()
                    : ending instanceof Ending.Returned returned ? returned.value() : null;
            lastFailure = ending == Ending.Known.SLOW
                    ? "slow call"
                    : seen == null ? lastFailure : seen.getClass().getName();
        }
        (outcome == Outcome.SUCCESS ? successes : outcome.isFailure() ? failures : ignored).increment();
    }

    synchronized void countTransition(CircuitState to) {
        Map<CircuitState, Long> counted = new HashMap<>(transitions);
        counted.merge(to, 1L, Long::sum);
        transitions = Map.copyOf(counted);
    }

    public Map<CircuitState, Long> transitions() {
        return transitions;
    }
}
