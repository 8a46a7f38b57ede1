package dev.circuitbreaker.core.rules;

import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.util.Clock;
import dev.circuitbreaker.core.util.Text;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The adaptive rule from opening to closing: it probes until the service answers, and then hands over to a {@link
 * LearnedLimit}. If that gives up, it probes again, and the next limit starts lower.
 *
 * <p>A good probe is either the recovery or luck. The chance of the first is the interval between probes over the time that
 * the outage has to go, and of the second the share of calls that have got through in this outage. Probing ends once good
 * probes lead bad ones by enough to make recovery the likelier: one after a total outage, several in a brownout. Being wrong
 * costs about as much as one more round of probes, so no more certainty is worth buying.
 */
final class AdaptiveRecovery implements RecoveryRule {
    /** So that a rarely called service is not thought down for long after it is back. */
    private static final Duration LONGEST_INTERVAL = Duration.ofMinutes(2);
    /** Most outages are total, so before any call gets through, luck is given a fifth of one. */
    private static final double LUCK_PRIOR = 0.2;
    /** With more luck than this the service is hardly down, and a long lead would keep it shut for nothing. */
    private static final double MOST_LUCK = 0.25;
    /** Twice the lead that a brownout needs bounds a batch of probes. */
    private static final int MOST_LEAD = 8;
    /** A silence may be only a rise in latency. The quickest of so many probes answers in under half the median time. */
    private static final int SCOUTS = 20;
    /** Callers that have had this many calls in flight may send them all at once. */
    private static final int BURST = 8;

    /** Where calls come in bursts, each gets the probes missed since the last. With so many, one is likely to get through. */
    private static final int MOST_EXTRA_PROBES = 3;

    private final TrafficStats stats;
    private final Backlog backlog;
    private Trouble trouble;
    private volatile ProbeSchedule schedule;
    private volatile long lastCallAt;
    private long cap;
    private int maxCalls;
    /** What an earlier limit has shown to be the most worth trying. */
    private double ceiling = Double.POSITIVE_INFINITY;

    private @Nullable LearnedLimit limit;

    private boolean mayBeOnlySlow;
    private long lastGoodProbeAt;
    private long failures;
    private long successes;
    private int scoutsLeft;
    private int extraProbes;
    private int lead;
    private int leadNeeded = 1;
    private long nextWait;

    /** {@code backlog} is that of the closed phase that has ended. */
    AdaptiveRecovery(TrafficStats stats, Trouble trouble, Backlog backlog, long now) {
        this.stats = stats;
        this.trouble = trouble;
        this.backlog = backlog;
        this.schedule = new ProbeSchedule(stats.lastSchedule, backlog.callsPerSecond(now), stats.errorRate(), now);
        this.lastCallAt = now;
        this.failures = trouble.failures();
        this.mayBeOnlySlow = trouble.kind() == Trouble.Kind.SILENCE;
        this.scoutsLeft = mayBeOnlySlow ? SCOUTS : 0;
        // A queue needs no rest beyond the time that a probe waits in it.
        this.nextWait =
                mayBeOnlySlow || trouble.suggestsOverload() ? (long) (ProbeSchedule.LEAST_INTERVAL_SECONDS * 1e9) : 0;
        stats.lastSchedule = schedule;
    }

    AdaptiveRecovery under(CircuitBreakerConfig config) {
        cap = Clock.nanos(config.maxOpenTimeout().orElse(LONGEST_INTERVAL));
        maxCalls = config.maxConcurrentCalls().orElse(Integer.MAX_VALUE);
        return this;
    }

    @Override
    public long nextWait(long now) {
        long wait = nextWait > 0 ? Math.min(cap, nextWait) : schedule.untilNextProbe(cap, now);
        nextWait = 0;
        return wait;
    }

    @Override
    public int slots() {
        if (limit != null) {
            return limit.slots();
        }
        return scoutsLeft > 0 ? SCOUTS : Math.max(1 + extraProbes, lead == 0 ? 1 : leadNeeded - lead);
    }

    @Override
    public boolean limits() {
        return limit != null;
    }

    @Override
    public Optional<String> reason() {
        return Optional.ofNullable(limit).map(learned -> learned.reason(maxCalls));
    }

    @Override
    public long patience(long now) {
        // A hung probe must not hold up the next, but one that is merely slow needs its time.
        return limit != null
                ? limit.patience()
                : Math.min(cap, Math.max((long) (schedule.interval(now) * 1e9), stats.patienceWithProbe()));
    }

    @Override
    public long onStart(long now, int running) {
        lastCallAt = now;
        if (limit != null) {
            return limit.onStart(now, running);
        }
        scoutsLeft = Math.max(0, scoutsLeft - 1);
        extraProbes = Math.min(MOST_EXTRA_PROBES, extraProbes + schedule.onProbe(now));
        return now & ~3;
    }

    @Override
    public boolean onRefusal(long waitedNanos, long now) {
        lastCallAt = now;
        LearnedLimit learned = limit;
        if (learned != null) {
            learned.onRefusal(now);
        }
        return learned == null && schedule.onRefusal(waitedNanos);
    }

    @Override
    public @Nullable Verdict onSuccess(long start, long now) {
        long took = Math.max(0, now - start);
        if (limit != null) {
            limit.onSuccess(start, now);
            return now >= limit.closesAt() ? onDue(now) : null;
        }
        // Behind a queue, a probe would have taken far longer than the first of the calls that went unanswered.
        if (mayBeOnlySlow && took > stats.patience() / 2 && took / 3 < backlog.quickestLateAnswer()) {
            stats.sawSlowSpell(2 * took);
            return Verdict.close("it is only slower: a probe succeeded in " + Text.roughly(took));
        }
        mayBeOnlySlow = false;
        if (lead == 0 && failures > 0) {
            double luck = Math.min(MOST_LUCK, (successes + LUCK_PRIOR) / (successes + failures + 1));
            double recovery = schedule.interval(now) / schedule.horizon(now);
            leadNeeded = (int) Math.min(MOST_LEAD, Math.ceil(Math.log(recovery) / Math.log(luck / (1 - luck))));
        }
        lastGoodProbeAt = start;
        successes++;
        if (++lead >= leadNeeded) {
            startLimit(took, now);
        }
        return null;
    }

    @Override
    public @Nullable Verdict onFailure(long start, long now) {
        if (limit != null) {
            return relapse(limit, limit.onFailure(start, now, true), now);
        }
        if (lead > 0 && lastGoodProbeAt - start > stats.patience() / 2) {
            // A later probe has succeeded since.
            return null;
        }
        failures++;
        if (mayBeOnlySlow && now - start < stats.patience() && failures <= SCOUTS / 2) {
            // The usual errors come back before a slow success can.
            return null;
        }
        mayBeOnlySlow = false;
        scoutsLeft = 0;
        lead = Math.max(0, lead - 1);
        if (extraProbes > 0) {
            extraProbes--;
            return null;
        }
        nextWait = lead > 0 ? 1 : 0;
        return Verdict.open("a probe failed");
    }

    @Override
    public @Nullable Verdict onIgnored(long start, boolean cancelled, long now) {
        if (cancelled && stats.looksTimedOut(now - start)) {
            return onFailure(start, now);
        }
        if (limit != null) {
            limit.onIgnored(start);
        }
        return null;
    }

    @Override
    public @Nullable Verdict onSilence(long start, long now) {
        if (limit != null) {
            return relapse(limit, limit.onFailure(start, now, false), now);
        }
        extraProbes = 0;
        failures++;
        lead = Math.max(0, lead - 1);
        return null;
    }

    /** If nobody has called for as long as the outage was expected to last, the next burst is not held to one probe. */
    @Override
    public long dueAt() {
        if (limit != null) {
            return limit.closesAt();
        }
        return Math.max(stats.peak(), (double) backlog.peak()) < BURST
                ? Clock.NEVER
                : lastCallAt + (long) (schedule.horizon(lastCallAt) * 1e9);
    }

    @Override
    public @Nullable Verdict onDue(long now) {
        if (limit == null) {
            ceiling = Double.POSITIVE_INFINITY;
            startLimit(stats.usual(), now);
            return null;
        }
        // The next closed phase starts from no calls in flight, and must not take their rise for a backlog.
        stats.sawSlowSpell(limit.latency());
        return Verdict.close(
                "it answers all the calls sent, " + Text.roughly(now - schedule.startedAt) + " after it opened");
    }

    private void startLimit(long latency, long now) {
        boolean overload = trouble.suggestsOverload() || stats.looksTimedOut(latency);
        // Room for the most that it has had in flight, and after a plain outage for twice today's traffic too.
        double usual = 1.25 * stats.peak() + 1;
        double demand = Math.max(
                        1.25 * backlog.peak(),
                        2 * schedule.callsPerSecond() * (stats.knowsLatency() ? stats.usual() : latency) / 1e9)
                + 2;
        double first = overload || trouble.kind() == Trouble.Kind.SILENCE ? usual : Math.max(usual, demand);
        limit = new LearnedLimit(stats, Math.min(first, ceiling), latency, trouble.timeout(), overload, now);

        schedule.end(now);
    }

    private @Nullable Verdict relapse(LearnedLimit failed, @Nullable Trouble again, long now) {
        if (again == null) {
            return null;
        }
        trouble = again;
        // A limit doubles in one round, while each relapse costs a timeout and a wait.
        ceiling = failed.inUse() / (failed.hasWorked() || again.timeout() == 0 ? 2 : 4);
        limit = null;
        lead = 0;
        extraProbes = 0;
        if (failed.hasWorked()) {
            schedule = new ProbeSchedule(null, schedule.callsPerSecond(), stats.errorRate(), now);
            stats.lastSchedule = schedule;
            failures = 0;
            successes = 0;
        }
        schedule.resume(now);
        failures += again.failures();
        return Verdict.open(
                "under a limit of " + Text.count(failed.slots(), "call", "calls") + " at once, " + again.reason());
    }
}
