package dev.circuitbreaker.core.state;

import static java.util.Objects.requireNonNull;

import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.core.Outcome;
import dev.circuitbreaker.core.rules.Classification;
import dev.circuitbreaker.core.rules.Rules;
import dev.circuitbreaker.core.rules.TripRule;
import dev.circuitbreaker.core.rules.Verdict;
import dev.circuitbreaker.core.rules.Window;
import dev.circuitbreaker.core.util.Clock;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** Admits every call, and asks its rule after each whether to open. */
final class Closed extends Phase {
    volatile TripRule rule;
    private volatile @Nullable SlowCalls slowCalls;

    Closed(Rules rules, String reason, long since) {
        super(CircuitState.CLOSED, reason, since);
        this.rule = rules.trip(null, since);
        watchSlowCalls(rules.config());
    }

    @Override
    void reconfigure(Rules rules, boolean keepCounts, long now) {
        rule = rules.trip(keepCounts ? rule : null, now);
        watchSlowCalls(rules.config());
    }

    private void watchSlowCalls(CircuitBreakerConfig config) {
        SlowCalls before = slowCalls;
        slowCalls = config.slowCallThreshold()
                .map(Clock::nanos)
                .map(nanos -> before != null && before.threshold == nanos ? before : new SlowCalls(this, nanos))
                .orElse(null);
    }

    boolean timesCalls() {
        return slowCalls != null || rule.timesCalls();
    }

    @Override
    public long begin(long now) {
        return rule.onStart(now);
    }

    /** Returns the admission for the end of a stream that has delivered its first item. */
    Admission restOfStream() {
        return new Admission() {
            @Override
            Phase phase() {
                return Closed.this;
            }

            @Override
            boolean isAnswered() {
                return true;
            }
        };
    }

    /** Returns whether one more success would change nothing but the total. */
    boolean isAtRest() {
        return slowCalls == null && rule.isAtRest();
    }

    @Override
    @Nullable
    Refusal refusal(long now) {
        return null;
    }

    @Override
    Admission admit(long now) {
        SlowCalls watched = slowCalls;
        // With slow calls to watch, only a call that arrived as the phase began has no reading.
        return watched == null || now == Clock.UNREAD ? this : watched.join(now);
    }

    @Override
    long dueAt() {
        SlowCalls watched = slowCalls;
        return watched == null ? Clock.NEVER : watched.dueAt;
    }

    @Override
    OptionalLong takeSlowCall(long at) {
        return requireNonNull(slowCalls).takeOne() ? OptionalLong.of(Clock.UNREAD) : OptionalLong.empty();
    }

    @Override
    @Nullable
    Verdict judge(Outcome outcome, @Nullable Object evidence, long start, long now) {
        if (outcome == Outcome.SUCCESS) {
            return rule.onSuccess(start, now);
        }
        return outcome.isFailure()
                ? rule.onFailure(start, now)
                : rule.onIgnored(start, Classification.isCancellation(evidence));
    }

    @Override
    public Optional<Window.Counts> window() {
        return rule.counts();
    }
}
