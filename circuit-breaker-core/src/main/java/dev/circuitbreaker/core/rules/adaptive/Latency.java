package dev.circuitbreaker.core.rules.adaptive;

import dev.circuitbreaker.core.util.Nanos;

/**
 * What the adaptive rule knows of how long calls take, and of how long callers wait for them. Times are in seconds.
 */
final class Latency {
    /** The first calls to start give the usual latency. The first to end would be the quickest. */
    private static final int WARM_UP_CALLS = 20;

    /** Round trips that change what is usual, so that a queue is not taken for it. */
    private static final double MEMORY = 100;

    /** Calls in the recent latency: enough to even out chance, and few enough to follow a queue. */
    private static final double RECENT = 8;

    /** The longest success is forgotten over this many others. */
    private static final double TAIL = 500;

    /** Callers would rather wait than be refused for this many seconds, or for this many usual calls if that is longer. */
    static final double BEARABLE_SECONDS = 4;

    private static final double BEARABLE_CALLS = 8;

    /** A difference of this much is the scheduler's, and no queue. */
    static final double JITTER = 0.005;

    /** A failure that comes sooner holds no thread for long, whatever it calls itself. */
    private static final double QUICK = 0.09;

    /** Ages that differ by less than this share were set by one timer. */
    private static final double SAME_AGE = 0.05;

    double usual;
    double recent;
    private int started;
    private int warmUpSamples;
    private double warmUpUntil;
    private double longest;
    private double lastAge;
    private double givenTimeout = Double.POSITIVE_INFINITY;
    private double seenTimeout = Double.POSITIVE_INFINITY;

    void giveTimeout(long nanos) {
        givenTimeout = nanos == Nanos.NEVER ? Double.POSITIVE_INFINITY : nanos / 1e9;
    }

    /** Returns the callers' timeout, or infinity. */
    double timeout() {
        return Math.min(givenTimeout, seenTimeout);
    }

    /** Returns the longest wait in a queue that is better than a refusal. Half the timeout is left for the call itself. */
    double bearable() {
        return Math.min(bearableWithNoTimeout(), timeout() / 2);
    }

    private double bearableWithNoTimeout() {
        return Math.max(BEARABLE_SECONDS, BEARABLE_CALLS * usual);
    }

    boolean isKnown() {
        return warmUpSamples >= WARM_UP_CALLS / 2;
    }

    /** Returns whether a mean latency is too long for chance. Under a tight timeout no success can take twice the usual. */
    boolean isSlow(double mean, double baseline) {
        return mean > baseline + Math.min(baseline, Math.max(baseline, timeout() - baseline) / 4) + JITTER;
    }

    void setUsual(double seconds) {
        usual = seconds;
        warmUpSamples = WARM_UP_CALLS;
        warmUpUntil = -1;
    }

    void onStart(double now) {
        if (started < WARM_UP_CALLS) {
            started++;
            warmUpUntil = now;
        }
    }

    /** Takes a call that has ended with no success. If it was one of the first, the next call takes its place. */
    void onNoAnswer(double start) {
        if (!isKnown() && start <= warmUpUntil && started > 0) {
            started--;
        }
    }

    /** Takes a success, one of so many that are running. */
    void onSuccess(double start, double took, int running) {
        recent += (took - recent) / RECENT;
        longest = Math.max(took, longest - longest / TAIL);
        if (took > seenTimeout * (1 + 2 * SAME_AGE)) {
            seenTimeout = Double.POSITIVE_INFINITY;
        }
        if (start <= warmUpUntil) {
            usual += (took - usual) / ++warmUpSamples;
        } else if (isKnown()) {
            usual += (Math.min(took, 4 * usual + JITTER) - usual) / (MEMORY * running);
        }
    }

    /**
     * Returns whether a call that failed or was cancelled had timed out, and learns the timeout if so. A timer ends calls
     * at one age, which no success outlives. People and hedges are not so regular.
     */
    boolean timedOut(double took, boolean saysSo) {
        if (took < Math.min(QUICK, givenTimeout / 2)) {
            return false;
        }
        boolean repeats = isSameAge(took, lastAge) || isSameAge(took, seenTimeout);
        lastAge = took;
        // The loser of a race is cancelled at a usual age, as its winner succeeds.
        boolean late = took > longest * (1 - 2 * SAME_AGE) && took > 1.25 * usual;
        boolean byTimer = saysSo || (repeats && late);
        if (byTimer) {
            seenTimeout = took;
        }
        return byTimer;
    }

    /** Returns whether a failure is no timeout, however regular: it is bearable, and successes come as quickly as ever. */
    boolean isMereError(double took) {
        return isKnown() && took < bearableWithNoTimeout() && !isSlow(recent, usual);
    }

    private static boolean isSameAge(double one, double other) {
        return Math.abs(one - other) < SAME_AGE * one;
    }
}
