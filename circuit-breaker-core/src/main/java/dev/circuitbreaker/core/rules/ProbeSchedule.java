package dev.circuitbreaker.core.rules;

import dev.circuitbreaker.core.util.Clock;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Spaces the probes of one outage by their cost.
 *
 * <p>A probe costs one failed call, and waiting costs the calls refused after the service is back: half an interval's worth.
 * For an outage with {@code t} seconds to go at {@code r} calls a second, their sum is least at an interval of {@code sqrt(2t
 * / r)}. Nobody knows {@code t}, but outages have heavy tails: one that has lasted a while is expected to go on as long
 * again. A service that was down a moment ago tends to repeat itself. Where some calls fail anyway, a probe can miss the
 * recovery, and each miss costs a whole interval more.
 *
 * <p>For a quiet service that interval is much of the outage itself, so a few misses would double it. Refusing a service that
 * is back is the worse mistake, so there the interval is held to a small share of {@code t}, at the price of more probes.
 */
final class ProbeSchedule {
    /** Keeps transitions, which listeners hear, to a few dozen a second at any traffic. */
    static final double LEAST_INTERVAL_SECONDS = 0.05;
    /** The time to go that is expected of a new outage: about that of a restart or a failover. */
    private static final double FIRST_HORIZON_SECONDS = 15;
    /** Even five misses in a row then make an outage only about a quarter longer. */
    private static final double MOST_OF_HORIZON = 0.05;
    /** An interval this short does little harm, however short the outage. */
    private static final double HARMLESS_SECONDS = 2;
    /** An outage that ended longer ago than this says nothing about the next. */
    private static final double REPEAT_SECONDS = 600;
    /** A wait ends early once it has refused this many times what it was planned for. */
    private static final int SURGE = 2;

    final long startedAt;
    /** How long the outages just before this one lasted, or infinity. */
    private final double repeatSeconds;

    /** The intervals that are expected to pass between the recovery and the first good probe. */
    private final double intervalsLost;

    private final AtomicLong refused = new AtomicLong();
    private volatile double surgeCost = Double.POSITIVE_INFINITY;
    private double recentCalls = 16;
    private double recentSeconds;
    private long lastProbeAt;
    private long endedAt = Clock.NEVER;

    ProbeSchedule(@Nullable ProbeSchedule earlier, double callsPerSecond, double usualErrors, long now) {
        double errors = Math.min(0.5, usualErrors);
        this.intervalsLost = 0.5 + errors / (1 - errors);
        this.startedAt = now;
        this.lastProbeAt = now;
        this.recentSeconds = recentCalls / callsPerSecond;
        if (earlier == null || earlier.endedAt > now || (now - earlier.endedAt) / 1e9 > REPEAT_SECONDS) {
            repeatSeconds = Double.POSITIVE_INFINITY;
        } else {
            double lasted = (earlier.endedAt - earlier.startedAt) / 1e9;
            repeatSeconds = Double.isInfinite(earlier.repeatSeconds) ? lasted : (lasted + earlier.repeatSeconds) / 2;
        }
    }

    /** The service seems to be back. */
    void end(long now) {
        endedAt = now;
    }

    /** It was not, so the outage goes on. */
    void resume(long now) {
        endedAt = Clock.NEVER;
        lastProbeAt = now;
        refused.set(0);
    }

    /** Returns how many earlier probes were due, but found no call to be. */
    int onProbe(long now) {
        int missed = (int) Math.max(0, (now - lastProbeAt) / 1e9 / interval(now) - 1);
        // Traffic is measured over the last few intervals, each counting a little less than the next.
        recentCalls = recentCalls * 0.75 + (double) refused.getAndSet(0) + 1;
        recentSeconds = recentSeconds * 0.75 + (now - lastProbeAt) / 1e9;
        lastProbeAt = now;
        return missed;
    }

    /** Returns whether the wait should end early. Needs no lock. */
    boolean onRefusal(long waitedNanos) {
        double waited = waitedNanos / 1e9;
        return refused.incrementAndGet() * waited > surgeCost && waited >= LEAST_INTERVAL_SECONDS;
    }

    /** Returns the nanoseconds to wait, given the longest that the settings allow between probes. */
    long untilNextProbe(long cap, long now) {
        // At the planned interval, the calls refused times the time waited come to this, without the surge.
        surgeCost = SURGE * horizon(now) / intervalsLost;
        // The probe is the first call after the wait, which comes one gap later on average.
        double wait = Math.max(interval(now) - 1 / callsPerSecond(), interval(now) / 2);
        return Math.max(1, Math.min(cap, (long) (wait * 1e9)) - Math.max(0, now - lastProbeAt));
    }

    /** Returns the seconds between probes. */
    double interval(long now) {
        double cheapest = Math.sqrt(horizon(now) / intervalsLost / callsPerSecond());
        double longest = Math.max(HARMLESS_SECONDS, MOST_OF_HORIZON * horizon(now));
        return Math.max(LEAST_INTERVAL_SECONDS, Math.min(cheapest, longest));
    }

    /** Returns the seconds that the outage is expected to go on. */
    double horizon(long now) {
        double lasted = Math.max(0, now - startedAt) / 1e9;
        double unknown = FIRST_HORIZON_SECONDS + lasted;
        return lasted < 2 * repeatSeconds ? Math.min(unknown, repeatSeconds) : unknown;
    }

    double callsPerSecond() {
        return recentCalls / recentSeconds;
    }
}
