package dev.circuitbreaker.core.rules;

import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.util.Clock;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The adaptive rule while it is closed.
 *
 * <p>The whole rule asks one question: does sending less help? It cannot tell from a closed breaker, so every kind of
 * trouble leads the same way.
 *
 * <ol>
 *   <li><b>Closed</b>, it only watches, for three signs. Most calls fail ({@link FailureLead}), none is answered, or calls
 *       pile up ({@link Backlog}). On any of them it opens.
 *   <li>{@link AdaptiveRecovery} then sends single probes. If even those fail, load is not the cause, and it stays
 *       <b>open</b>. An overloaded service answers as soon as its queue has drained.
 *   <li>Once probes succeed, {@link LearnedLimit} lets in as many calls at once as are answered in time. That is
 *       <b>half-open</b>. It closes when the limit has stopped refusing calls, which after a plain outage is at once.
 * </ol>
 *
 * <p>A healthy call reads the clock once and adds to two counters. Some dozens a second are also timed and sampled. In a
 * flood, where that cost would show, the rule watches only a random share of the calls, and the rest have no start.
 */
final class AdaptiveTrip implements TripRule {
    /** Enough latencies for a percentile within seconds, at a cost too small to measure. */
    private static final long NANOS_BETWEEN_TIMED_CALLS = TimeUnit.MILLISECONDS.toNanos(10);

    private static final long TIMED_IN_A_BURST = 64;
    private static final long TIMED = FailureLead.SPARE_BIT;

    private final Clock clock;
    private final TrafficStats stats;
    private final Backlog backlog;
    private final FailureLead failures;
    private volatile long timeAt = Long.MIN_VALUE;
    private volatile long slowAfter;
    private volatile Trouble trouble = Trouble.UNKNOWN;

    AdaptiveTrip(Clock clock, TrafficStats stats) {
        this.clock = clock;
        this.stats = stats;
        this.backlog = new Backlog(stats);
        this.failures = new FailureLead(stats);
    }

    AdaptiveTrip under(CircuitBreakerConfig config) {
        slowAfter = config.slowCallThreshold().map(Clock::nanos).orElse(0L);
        backlog.watchAll(slowAfter > 0);
        return this;
    }

    @Override
    public boolean timesCalls() {
        return backlog.watches();
    }

    @Override
    public @Nullable Verdict onArrival(long now) {
        return verdict(backlog.check(now));
    }

    @Override
    public long onStart(long now) {
        if (now == Clock.UNREAD) {
            return now;
        }
        backlog.onStart();
        long start = failures.onStart(now);
        if (now < timeAt) {
            return start;
        }
        timeAt = Math.max(timeAt, now - TIMED_IN_A_BURST * NANOS_BETWEEN_TIMED_CALLS) + NANOS_BETWEEN_TIMED_CALLS;
        return start | TIMED;
    }

    @Override
    public void onAnswer(long start, boolean good) {
        if (start == Clock.UNREAD) {
            return;
        }
        if (good && (start & TIMED) != 0) {
            backlog.onSuccess(Math.max(0, clock.now() - start));
        }
        backlog.onAnswer();
    }

    @Override
    public @Nullable Verdict onSuccess(long start, long now) {
        if (start != Clock.UNREAD) {
            failures.onSuccess(start);
        }
        return null;
    }

    @Override
    public @Nullable Verdict onFailure(long start, long reading) {
        long now = clock.orNow(reading);
        if (start == Clock.UNREAD) {
            return slowAfter == 0 ? null : verdict(failures.onSlowCall(slowAfter, now));
        }
        return verdict(failures.onFailure(start, now));
    }

    /** A timeout that the caller sets, as on a {@code WebClient}, reaches the breaker only as a cancellation. */
    @Override
    public @Nullable Verdict onIgnored(long start, boolean cancelled) {
        if (start == Clock.UNREAD) {
            return null;
        }
        long now = clock.now();
        if (cancelled && stats.looksTimedOut(now - start)) {
            return onFailure(start, now);
        }
        failures.onIgnored(start);
        return null;
    }

    @Override
    public boolean hasFailures() {
        return failures.hasFailures();
    }

    @Override
    public RecoveryRule recovery(long now) {
        return new AdaptiveRecovery(stats, trouble, backlog, now);
    }

    private @Nullable Verdict verdict(@Nullable Trouble found) {
        if (found == null) {
            return null;
        }
        trouble = found;
        return Verdict.open(found.reason());
    }
}
