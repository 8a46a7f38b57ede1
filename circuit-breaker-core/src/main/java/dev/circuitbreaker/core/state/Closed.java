package dev.circuitbreaker.core.state;

import static java.util.Objects.requireNonNull;

import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.core.Outcome;
import dev.circuitbreaker.core.rules.CallWatcher;
import dev.circuitbreaker.core.rules.Rules;
import dev.circuitbreaker.core.rules.TripRule;
import dev.circuitbreaker.core.rules.Verdict;
import dev.circuitbreaker.core.rules.Window;
import dev.circuitbreaker.core.util.Clock;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Admits every call, and asks its rule after each whether to open. */
final class Closed extends Phase {
    volatile TripRule rule;
    private volatile @Nullable SlowCalls slowCalls;

    /** Calls in a row mostly have the same two watchers, so they share this. A race only makes another. */
    private @Nullable Watched latest;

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
    @Nullable
    Verdict onArrival(long now) {
        return rule.onArrival(now);
    }

    /** Returns whether one more success of an untimed call would change nothing but the total. */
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
        if (now == Clock.UNREAD) {
            return this;
        }
        SlowCalls slow = slowCalls;
        Admission admission = slow == null ? this : slow.join(now);
        CallWatcher watcher = rule.onStart(now);
        if (watcher == null) {
            return admission;
        }
        Watched watched = latest;
        if (watched == null || watched.admission != admission || watched.watcher != watcher) {
            watched = new Watched(admission, watcher);
            latest = watched;
        }
        return watched;
    }

    @Override
    long dueAt() {
        SlowCalls watched = slowCalls;
        return watched == null ? Clock.NEVER : watched.dueAt;
    }

    @Override
    boolean takeSlowCall(long at) {
        return requireNonNull(slowCalls).takeOne();
    }

    @Override
    void onSlowCall(long now) {
        rule.onSlowCall(now);
    }

    @Override
    @Nullable
    Verdict judge(Outcome outcome, long now) {
        if (outcome == Outcome.SUCCESS) {
            return rule.onSuccess(now);
        }
        return outcome.isFailure() ? rule.onFailure(now) : rule.onIgnored(now);
    }

    @Override
    public Optional<Window.Counts> window() {
        return rule.counts();
    }

    /** The admission of a call that the rule has timed. */
    private static final class Watched extends Admission {
        private final Admission admission;
        private final CallWatcher watcher;

        Watched(Admission admission, CallWatcher watcher) {
            this.admission = admission;
            this.watcher = watcher;
        }

        @Override
        @Nullable
        Phase phase() {
            return admission.phase();
        }

        @Override
        CallWatcher watcher() {
            return watcher;
        }

        @Override
        boolean leave() {
            return admission.leave();
        }

        @Override
        long slowAfter() {
            return admission.slowAfter();
        }
    }
}
