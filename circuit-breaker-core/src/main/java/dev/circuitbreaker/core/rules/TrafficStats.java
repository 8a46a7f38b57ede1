package dev.circuitbreaker.core.rules;

import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * What an adaptive breaker has learned about its service while closed: traffic, latency and errors. It outlives phases.
 *
 * <p>These are estimates, so threads update them without a lock and a lost update does no harm. Above 10,000 calls a
 * second only a random sample of calls is timed, and each stands for {@code stride} calls: the others read no clock and
 * write nothing here.
 */
final class TrafficStats {
    /** Timing one call in 100 microseconds costs about a thousandth of a core. */
    private static final double SECONDS_BETWEEN_SAMPLES = 1e-4;
    /** Bounds how many calls go unseen when a flood turns into a trickle. */
    private static final int MAX_STRIDE = 128;
    /** Calls over which traffic is averaged: few enough to follow a jump, enough to be within a quarter. */
    private static final double TRAFFIC_MEMORY = 16;
    /** A longer gap is idleness, and says nothing about the traffic that follows it. */
    private static final double LONGEST_GAP_SECONDS = 30;
    /** The slowest success is remembered for one to two of these, which spans jobs that run every few minutes. */
    private static final long LATENCY_MEMORY = TimeUnit.MINUTES.toNanos(5);
    /** The short memory catches a rise in errors within a handful of them, and the long one keeps it steady. */
    private static final double SHORT_ERROR_MEMORY = 30;

    private static final double LONG_ERROR_MEMORY = 500;

    private volatile int stride = 1;
    private volatile long calls;
    private volatile long lastCallAt;
    private volatile double gapSeconds = 1;

    private volatile long slowestSince;
    private volatile long slowest;
    private volatile long slowestBefore;

    private double recentErrors;
    private double usualErrors;

    /** The latest outage, which the next one may continue or repeat. */
    volatile @Nullable AdaptiveRecovery lastOutage;

    TrafficStats(long now) {
        lastCallAt = now;
        slowestSince = now;
    }

    boolean samples() {
        int every = stride;
        return every == 1 || (ThreadLocalRandom.current().nextInt() & (every - 1)) == 0;
    }

    void sawCall(long now) {
        int weight = stride;
        long before = calls;
        long elapsed = now - lastCallAt;
        calls = before + weight;
        // Before the first call there is no gap to measure.
        if (elapsed > 0 && before > 0) {
            double gap = Math.min(elapsed / 1e9, LONGEST_GAP_SECONDS) / weight;
            double mean = gapSeconds + (gap - gapSeconds) / Math.min((double) before, TRAFFIC_MEMORY);
            gapSeconds = mean;
            stride = Integer.highestOneBit((int) Math.max(1, Math.min(MAX_STRIDE, SECONDS_BETWEEN_SAMPLES / mean)));
        }
        lastCallAt = now;
    }

    void sawSuccess(long start, long now) {
        if (now - slowestSince > LATENCY_MEMORY) {
            slowestBefore = slowest;
            slowest = 0;
            slowestSince = now;
        }
        if (now - start > slowest) {
            slowest = now - start;
        }
    }

    synchronized void sawErrors(long failures, long among) {
        double share = (double) failures / Math.max(failures, among);
        recentErrors = share + (recentErrors - share) * Math.exp(-among / SHORT_ERROR_MEMORY);
        usualErrors = share + (usualErrors - share) * Math.exp(-among / LONG_ERROR_MEMORY);
    }

    long calls() {
        return calls;
    }

    double callsPerSecond() {
        return 1 / gapSeconds;
    }

    long slowestSuccessNanos() {
        return Math.max(slowest, slowestBefore);
    }

    synchronized double errorRate() {
        return Math.max(recentErrors, usualErrors);
    }

    /** Adds a standard error of the short memory, whose dips would otherwise invite false alarms. */
    double plausibleErrorRate() {
        double errors = errorRate();
        return errors + Math.sqrt(errors * (1 - errors) / (2 * SHORT_ERROR_MEMORY));
    }
}
