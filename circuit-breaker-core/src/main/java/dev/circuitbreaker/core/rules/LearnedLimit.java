package dev.circuitbreaker.core.rules;

import dev.circuitbreaker.core.util.Clock;
import dev.circuitbreaker.core.util.Text;
import org.jspecify.annotations.Nullable;

/**
 * Finds how many calls at once a service can answer in time. Use it under the breaker's lock.
 *
 * <p>Once a service is busy, each further call in flight only lengthens its queue, so latency is proportional to the limit.
 * After each round of answers, the limit is therefore scaled by the target latency over the latency seen. It grows only
 * while it refuses calls. Instances that share a service all see its one queue, so they move together without talking.
 *
 * <p>The target is generous. A short queue costs nothing, while a target below the service's own time would starve it. If
 * halving the limit does not shorten the answers, that time is the service's own, and the target moves to twice as much.
 */
final class LearnedLimit {
    /** Leaves room for a cold or struggling service, and is half of the shortest timeout that is common. */
    private static final double LEAST_TARGET_NANOS = 5e8;
    /** Fewer answers than this are mostly chance. */
    private static final int LEAST_ROUND = 4;
    /** So many latencies without a refusal show that the limit is not needed. */
    private static final int QUIET_LATENCIES = 10;
    /** Neither a very slow service nor one that is hardly called stays half-open for much longer than this. */
    private static final double LONGEST_QUIET_NANOS = 6e10;
    /** Successes must lead failures by this much before it closes. */
    private static final int LEAD_TO_CLOSE = 3;

    private final TrafficStats stats;
    private FailureLead failures;
    private double limit;
    private double latency;
    /** Twice the service's own latency, where that has been found. */
    private double leastTarget;

    private long timeout;
    private boolean overloaded;
    private boolean hasWorked;
    private boolean workedSinceCut;
    private int lead;
    private long lastTroubleAt;
    private long lastSuccessAt;

    private long roundStart;
    private int answers;
    private int failuresInRound;
    private double logLatencies;
    private int mostRunning;
    private boolean refused;

    // Where a run of cuts began.
    private double cutFrom;
    private double latencyBeforeCuts;

    LearnedLimit(TrafficStats stats, double first, long latency, long timeout, boolean overloaded, long now) {
        this.stats = stats;
        this.failures = new FailureLead(stats);
        this.limit = Math.max(1, first);
        this.latency = (double) latency;
        this.leastTarget = stats.knowsLatency() ? 0 : 4.0 * latency;
        this.timeout = timeout;
        this.overloaded = overloaded;
        this.lastTroubleAt = now;
        this.roundStart = now;
    }

    int slots() {
        return (int) Math.round(limit);
    }

    /** Returns the nanoseconds that answers took in the last round. */
    long latency() {
        return (long) latency;
    }

    /** Returns how much of the limit calls have been using. */
    double inUse() {
        return Math.min(limit, Math.max(1, mostRunning));
    }

    /** Returns whether it has ever served a round with more successes than failures. */
    boolean hasWorked() {
        return hasWorked;
    }

    /** Returns the time after which a call gives up its slot, so that calls that never end cannot fill the limit. */
    long patience() {
        return Math.max(stats.patience(), (long) (4 * Math.max(target(), latency)));
    }

    String reason(int maxCalls) {
        return (overloaded ? "overloaded" : "recovering") + ": it sends "
                + Text.count(Math.min(maxCalls, slots()), "call", "calls")
                + " at once, and answers take " + Text.roughly((long) latency)
                + (stats.knowsLatency() ? " against a usual " + Text.roughly(stats.usual()) : "");
    }

    long onStart(long now, int running) {
        mostRunning = Math.max(mostRunning, running);
        return failures.onStart(now);
    }

    void onRefusal(long now) {
        refused = true;
        mostRunning = Math.max(mostRunning, slots());
        lastTroubleAt = now;
    }

    void onIgnored(long start) {
        failures.onIgnored(start);
    }

    void onSuccess(long start, long now) {
        long took = Math.max(0, now - start);
        failures.onSuccess(start);
        lead = Math.min(2 * LEAD_TO_CLOSE, lead + 1);
        lastSuccessAt = now;
        // A success that took longer shows that the failures were no timeouts.
        timeout = took > timeout + timeout / 8 ? 0 : timeout;
        if (start + 4 >= roundStart) {
            logLatencies += Math.log((double) took + 1);
            if (++answers >= Math.max(LEAST_ROUND, inUse())) {
                endRound(now);
            }
        }
    }

    /** Returns the trouble if the limit is no cure for it. A call that has not {@code ended} has only lost its slot. */
    @Nullable
    Trouble onFailure(long start, long now, boolean ended) {
        lead = Math.max(-2 * LEAD_TO_CLOSE, lead - 1);
        failuresInRound += start + 4 >= roundStart ? 1 : 0;
        if (ended && stats.looksTimedOut(now - start) && now - start > latency) {
            timeout = now - start;
        }
        Trouble trouble = failures.onFailure(start, now);
        if (trouble == null || !workedSinceCut || inUse() < 2) {
            return trouble;
        }
        // Failures set in as the limit grew: the service is shedding load, or calls have begun to time out.
        workedSinceCut = false;
        failures = new FailureLead(stats);
        cut(trouble.timeout() > 0 ? 0.5 : 0.7, now);
        startRound(now);
        return null;
    }

    /** Returns when it will have been quiet for long enough to close. */
    long closesAt() {
        double quiet = lead < LEAD_TO_CLOSE
                ? LONGEST_QUIET_NANOS
                : Math.min(LONGEST_QUIET_NANOS, QUIET_LATENCIES * (overloaded ? target() : latency));
        return lead <= 0 ? Clock.NEVER : Math.max(lastSuccessAt, lastTroubleAt + (long) quiet);
    }

    private double target() {
        double generous = Math.max(LEAST_TARGET_NANOS, 4.0 * stats.usual());
        return timeout == 0
                ? Math.max(generous, leastTarget)
                : Math.min(Math.max(Math.min(generous, timeout / 2.0), leastTarget), 0.75 * timeout);
    }

    private void endRound(long now) {
        latency = Math.exp(logLatencies / answers) - 1;
        workedSinceCut |= answers > failuresInRound;
        hasWorked |= workedSinceCut;
        double room = target() / Math.max(1, latency);
        if (room >= 1) {
            cutFrom = 0;
            // Near a timeout, overshooting wastes a whole round, and every other instance is growing too.
            limit = refused ? limit * Math.min(2, timeout == 0 ? room : Math.sqrt(room)) : limit;
        } else if (cutFrom > 0 && inUse() <= Math.max(1, cutFrom / 2) && latency > 0.8 * latencyBeforeCuts) {
            leastTarget = 2 * latency;
            limit = cutFrom;
            cutFrom = 0;
        } else {
            if (cutFrom == 0 || latency < 0.8 * latencyBeforeCuts) {
                cutFrom = inUse();
                latencyBeforeCuts = latency;
            }
            cut(Math.max(0.5, Math.min(0.8, room)), now);
        }
        startRound(now);
    }

    private void cut(double factor, long now) {
        limit = Math.max(1, inUse() * factor);
        overloaded = true;
        lastTroubleAt = now;
    }

    /** Only calls that start from now on show what the limit, as it is now, does. */
    private void startRound(long now) {
        roundStart = now;
        answers = 0;
        failuresInRound = 0;
        logLatencies = 0;
        mostRunning = 0;
        refused = false;
    }
}
