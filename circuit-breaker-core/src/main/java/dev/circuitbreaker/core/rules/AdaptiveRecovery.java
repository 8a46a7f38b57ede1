package dev.circuitbreaker.core.rules;

import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.util.Clock;
import dev.circuitbreaker.core.util.Text;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Probes by cost and closes on evidence.
 *
 * <p><b>When to probe.</b> A probe costs one failed call, and waiting costs the calls refused after the service is
 * back: half an interval's worth. For an outage with {@code t} seconds to go at {@code r} calls a second, their sum is
 * least at an interval of {@code sqrt(2t / r)}. Nobody knows {@code t}, but outages have heavy tails: one that has lasted
 * a while is expected to go on as long again. A service that was down a moment ago tends to repeat itself.
 *
 * <p><b>When to close.</b> A good probe is either the recovery or luck. The chance of the first is the interval over
 * {@code t}, and of the second the share of calls that have got through in this outage. It closes once good probes lead
 * bad ones by enough to make recovery the likelier: one after a total outage, several sent together in a brownout.
 * Closing wrongly costs about as much as one more round of probes, so no more certainty is worth buying. If it opens
 * again at once, that is the same outage.
 */
final class AdaptiveRecovery implements RecoveryRule {
    /** The time to go that is expected of a new outage: about that of a restart or a failover. */
    private static final double FIRST_HORIZON_SECONDS = 15;

    /** An outage that ended longer ago than this says nothing about the next. */
    private static final double REPEAT_SECONDS = 600;
    /** Keeps transitions, which listeners hear, to a few dozen a second at any traffic. */
    private static final double LEAST_INTERVAL_SECONDS = 0.05;
    /** So that a rarely called service is not thought down for long after it is back. */
    private static final Duration LONGEST_INTERVAL = Duration.ofMinutes(2);
    /** Most outages are total, so before any call gets through, luck is given a fifth of one. */
    private static final double LUCK_PRIOR = 0.2;
    /** With more luck than this the service is hardly down, and a long lead would keep it shut for nothing. */
    private static final double MOST_LUCK = 0.25;
    /** Twice the lead that a brownout needs bounds a batch of probes. */
    private static final int MOST_LEAD = 8;
    /**
     * A silence may be only a rise in latency, so this many probes go at once. The quickest of eight answers in about half
     * the median time, and one answer is enough.
     */
    private static final int SCOUTS = 8;
    /** A wait ends early once it has refused this many times what it was planned for. */
    private static final int SURGE = 4;
    /** A breaker that opens again within this many calls, beyond those in flight, had not recovered. */
    private static final int RELAPSE_CALLS = 30;

    private final Clock clock;
    private long cap;
    private boolean hasProbed;
    private final TrafficStats stats;
    private final long startedAt;
    /** How long the outages just before this one lasted, or infinity. */
    private final double repeatSeconds;

    private final AtomicLong refused = new AtomicLong();
    private volatile double surgeCost = Double.POSITIVE_INFINITY;
    private double recentCalls;
    private double recentSeconds;
    private long countedAt;

    private long lastProbeAt;
    private long lastGoodProbeAt;
    private long failures;
    private long successes;
    private int scouts;
    private int lead;
    private int leadNeeded = 1;

    private boolean closed;
    private long closedAt;
    private long callsAtClose;

    private AdaptiveRecovery(Clock clock, TrafficStats stats, long now, double repeatSeconds) {
        this.clock = clock;
        this.stats = stats;
        this.startedAt = now;
        this.repeatSeconds = repeatSeconds;
    }

    /** Returns the rule for an outage that shows itself now, with so many failures or a silence as its evidence. */
    static AdaptiveRecovery begin(Clock clock, TrafficStats stats, int failures, boolean silence) {
        long now = clock.now();
        AdaptiveRecovery outage = stats.lastOutage;
        if (outage == null || !outage.closed || seconds(now - outage.closedAt) > REPEAT_SECONDS) {
            outage = new AdaptiveRecovery(clock, stats, now, Double.POSITIVE_INFINITY);
        } else if (!outage.isRelapse()) {
            double lasted = seconds(outage.closedAt - outage.startedAt);
            outage = new AdaptiveRecovery(
                    clock,
                    stats,
                    now,
                    Double.isInfinite(outage.repeatSeconds) ? lasted : (lasted + outage.repeatSeconds) / 2);
        }
        // A failure or two before a silence is no measure of luck.
        outage.open(now, silence ? 0 : failures);
        outage.scouts = silence && outage.failures < SCOUTS ? SCOUTS : 0;
        return outage;
    }

    private boolean isRelapse() {
        return stats.calls() - callsAtClose
                < RELAPSE_CALLS + stats.callsPerSecond() * seconds(stats.slowestSuccessNanos());
    }

    private void open(long now, int evidence) {
        closed = false;
        hasProbed = false;
        lead = 0;
        failures += evidence;
        lastProbeAt = now;
        lastGoodProbeAt = now;
        countedAt = now;
        recentCalls = 16;
        recentSeconds = recentCalls / stats.callsPerSecond();
        stats.lastOutage = this;
    }

    AdaptiveRecovery under(CircuitBreakerConfig config) {
        cap = Clock.nanos(config.maxOpenTimeout().orElse(LONGEST_INTERVAL));
        return this;
    }

    @Override
    public long nextWait() {
        if (!hasProbed) {
            return scouts > 0 ? Math.min(cap, nanos(LEAST_INTERVAL_SECONDS)) : untilNextProbe(clock.now());
        }
        failures++;
        scouts = 0;
        lead = Math.max(0, lead - 1);
        return lead > 0 ? 1 : untilNextProbe(clock.now());
    }

    @Override
    public int slots() {
        return scouts > 0 ? SCOUTS : lead == 0 ? 1 : Math.max(1, leadNeeded - lead);
    }

    @Override
    public long onProbe(long now) {
        hasProbed = true;
        lastProbeAt = now;
        scouts = Math.max(0, scouts - 1);
        // Traffic is measured over the last few intervals, each counting a little less than the next.
        recentCalls = recentCalls * 0.75 + (double) refused.getAndSet(0) + 1;
        recentSeconds = recentSeconds * 0.75 + seconds(now - countedAt);
        countedAt = now;
        // A hung probe must not hold up the next, but one that is merely slow needs its time.
        return Math.min(cap, Math.max(nanos(interval(now)), AdaptiveTrip.longestSilence(stats)));
    }

    @Override
    public @Nullable Verdict onSuccess(long probeStartedAt) {
        long now = clock.now();
        stats.sawSuccess(probeStartedAt, now);
        if (lead == 0 && failures > 0) {
            double luck = Math.min(MOST_LUCK, (successes + LUCK_PRIOR) / (successes + failures + 1));
            double recovery = interval(now) / horizon(now);
            leadNeeded = (int) Math.min(MOST_LEAD, Math.ceil(Math.log(recovery) / Math.log(luck / (1 - luck))));
        }
        lastGoodProbeAt = probeStartedAt;
        successes++;
        if (++lead < leadNeeded) {
            return null;
        }
        closed = true;
        closedAt = now;
        callsAtClose = stats.calls();
        return Verdict.close(
                Text.count(lead, "probe", "probes") + " succeeded after " + Text.count(failures, "failure", "failures")
                        + " in " + Text.roughly(Duration.ofNanos(now - startedAt)));
    }

    @Override
    public @Nullable Verdict onFailure(long start) {
        boolean oldNews = lead > 0 && lastGoodProbeAt - start > AdaptiveTrip.longestSilence(stats) / 2;
        return oldNews ? null : Verdict.open("a probe failed");
    }

    @Override
    public boolean onRefusal(long waitedNanos) {
        refused.incrementAndGet();
        double waited = seconds(waitedNanos);
        return waited >= LEAST_INTERVAL_SECONDS && refused.get() * waited > surgeCost;
    }

    private long untilNextProbe(long now) {
        // At the planned interval, the calls refused times the time waited come to twice the horizon.
        surgeCost = SURGE * 2 * horizon(now);
        // The probe is the first call after the wait, which comes one gap later on average.
        double wait = Math.max(interval(now) - 1 / callsPerSecond(), interval(now) / 2);
        return Math.max(1, Math.min(cap, nanos(wait)) - (now - lastProbeAt));
    }

    private double interval(long now) {
        return Math.max(LEAST_INTERVAL_SECONDS, Math.sqrt(2 * horizon(now) / callsPerSecond()));
    }

    /** Returns the seconds that the outage is expected to go on. */
    private double horizon(long now) {
        double lasted = seconds(now - startedAt);
        double unknown = FIRST_HORIZON_SECONDS + lasted;
        return lasted < 2 * repeatSeconds ? Math.min(unknown, repeatSeconds) : unknown;
    }

    private double callsPerSecond() {
        return recentCalls / recentSeconds;
    }

    private static double seconds(long nanos) {
        return nanos / 1e9;
    }

    private static long nanos(double seconds) {
        return (long) (seconds * 1e9);
    }
}
