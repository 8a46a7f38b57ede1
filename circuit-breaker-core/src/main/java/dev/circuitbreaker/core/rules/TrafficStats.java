package dev.circuitbreaker.core.rules;

import java.util.Arrays;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * What an adaptive breaker has learned about its service: latency, traffic and errors. It outlives phases.
 *
 * <p>Latencies wait in {@code pending} until the service has been seen to keep up, and are thrown away if the breaker opens
 * first. So trouble does not become the normal. These are estimates: threads update them without a lock, and a lost update
 * does no harm.
 */
final class TrafficStats {
    /** Shorter silences are everyday events: a lost packet's retransmission, a collection on the other side. */
    private static final long LEAST_PATIENCE = TimeUnit.MILLISECONDS.toNanos(500);
    /** Latency is kept for hours, so that hourly jobs and long polls that come in spells are known when they return. */
    private static final double HALF_LIFE_SECONDS = 3600;
    /** The usual latency takes this long to double, so that an overload that builds slowly cannot carry it along. */
    private static final double SECONDS_TO_DOUBLE = 600;

    private static final double TRAFFIC_MEMORY_SECONDS = 60;
    /** A longer gap is idleness, and says nothing about the traffic that follows it. */
    private static final double LEAST_CALLS_PER_SECOND = 1 / 30.0;
    /** Enough to put the error rate within a few points. */
    private static final double ERROR_MEMORY_CALLS = 500;
    /** Enough for a rough median. An instance that is one of many may see no more in a minute. */
    private static final int SUCCESSES_TO_KNOW_LATENCY = 8;
    /** Among fewer, the slowest may be nothing unusual. */
    private static final int SUCCESSES_TO_KNOW_STRAGGLERS = 30;
    /** Each bucket ends 1.41 times later than the last, from a tenth of a millisecond to most of an hour. */
    private static final int BUCKETS = 51;

    private static final double FIRST_BUCKET_NANOS = 1e5;

    private final int[] pending = new int[BUCKETS];
    private final float[] latencies = new float[BUCKETS];
    private long pendingPeak;
    private long committedAt;
    private double trafficSeconds;
    private double errors;
    private double outcomes;

    private volatile double callsPerSecond = 1;
    private volatile double peak;
    private volatile long usual;
    private volatile long slow;
    private volatile long slowSpell;

    /** The latest outage, which the next one may repeat. */
    volatile @Nullable ProbeSchedule lastSchedule;

    void sawSuccess(long nanos, long running) {
        double bucket = Math.ceil(2 * Math.log(Math.max(1, nanos / FIRST_BUCKET_NANOS)) / Math.log(2));
        pending[(int) Math.min(BUCKETS - 1, bucket)]++;
        pendingPeak = Math.max(pendingPeak, running);
    }

    /** Learns from the pending successes. A {@code settled} service has kept up for long enough to have shown its pace. */
    void keptUp(long now, boolean settled) {
        double seconds = (now - committedAt) / 1e9;
        committedAt = now;
        // An idle night halves the memory once, and does not wipe it.
        float kept = (float) Math.pow(0.5, Math.min(1, seconds / HALF_LIFE_SECONDS));
        double total = 0;
        for (int i = 0; i < BUCKETS; i++) {
            latencies[i] = latencies[i] * kept + pending[i];
            total += latencies[i];
        }
        peak = Math.max(peak * kept, (double) pendingPeak);
        forgetPending();
        if (total >= SUCCESSES_TO_KNOW_LATENCY) {
            long median = exceededBy(total / 2);
            usual = usual == 0
                    ? median
                    : (long) Math.min((double) median, usual * Math.pow(2, seconds / SECONDS_TO_DOUBLE) + 1);
            // One or two stragglers say nothing about the next call.
            slow = exceededBy(total < SUCCESSES_TO_KNOW_STRAGGLERS ? 0 : Math.max(2.5, total / 100));
        }
        slowSpell = settled ? 0 : slowSpell;
    }

    void forgetPending() {
        Arrays.fill(pending, 0);
        pendingPeak = 0;
    }

    private long exceededBy(double successes) {
        int bucket = BUCKETS - 1;
        for (double above = latencies[bucket]; bucket > 0 && above <= successes; ) {
            above += latencies[--bucket];
        }
        return (long) (FIRST_BUCKET_NANOS * Math.pow(2, bucket / 2.0));
    }

    /** Allows for this latency until the service has kept up again, by when the counts above will know of it. */
    void sawSlowSpell(long nanos) {
        slowSpell = nanos;
    }

    void sawTraffic(long calls, double seconds) {
        trafficSeconds = Math.min(TRAFFIC_MEMORY_SECONDS, trafficSeconds + seconds);
        double weight = Math.min(1, seconds / trafficSeconds);
        callsPerSecond = Math.max(LEAST_CALLS_PER_SECOND, callsPerSecond * (1 - weight) + weight * calls / seconds);
    }

    void sawOutcomes(int failures, int among) {
        double kept = Math.max(0, 1 - among / ERROR_MEMORY_CALLS);
        errors = errors * kept + failures;
        outcomes = outcomes * kept + among;
    }

    /** Returns the usual share of errors. A service that is hardly known is taken to have a third, the most that is healthy. */
    double errorRate() {
        return (errors + 1) / (outcomes + 3);
    }

    boolean hasOutcomes() {
        return outcomes > 0;
    }

    boolean knowsLatency() {
        return usual > 0;
    }

    /** Returns the median latency of a success in nanoseconds, or zero. */
    long usual() {
        return usual;
    }

    /** Returns how long a call may take before it is overdue: half as long again as the slowest success in a hundred. */
    long patience() {
        return Math.max(LEAST_PATIENCE, Math.max(slow / 2 * 3, 3 * slowSpell));
    }

    /** All other calls wait for a probe, so one straggler gets only the time in which most successes come. */
    long patienceWithProbe() {
        return Math.min(patience(), Math.max(LEAST_PATIENCE, 3 * usual));
    }

    /** Returns whether a call that failed, or was cancelled, after this long looks like one that ran into a timeout. */
    boolean looksTimedOut(long nanos) {
        return knowsLatency() && nanos > 4 * usual;
    }

    double callsPerSecond() {
        return callsPerSecond;
    }

    /** Returns the most calls that it has had in flight, lately, while it kept up. */
    double peak() {
        return peak;
    }
}
