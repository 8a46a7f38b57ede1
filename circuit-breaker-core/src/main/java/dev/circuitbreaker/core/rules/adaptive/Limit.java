package dev.circuitbreaker.core.rules.adaptive;

/**
 * One spell of limiting the calls in flight. Times are in seconds.
 *
 * <p>While it is <b>steered</b>, each round of answers moves it towards the size at which they take a little longer than with no
 * queue. It has to keep proving that this helps. If cuts do not make answers quicker, it goes on <b>trial</b>: each success adds a
 * slot, for as long as more calls at once are no slower. A trial that gets as far as refusing nothing ends the limit.
 */
final class Limit {
    /** Answers that make a round. */
    static final int ROUND = 8;

    /** The latency to aim at, in baselines: enough of a queue to keep workers busy, too little to thrash. */
    private static final double AIM = 1.5;

    /** The baseline is at most this share of the timeout, or instances that share a queue would outbid one another up to it. */
    private static final double OF_TIMEOUT = 0.33;

    /** Extra slots, which keep workers busy where many instances have a few each, and even out the instances' shares. */
    private static final double SLACK = 2;

    /** The share of a correction that one round makes. The whole would follow chance. */
    private static final double GAIN = 0.6;

    /** A trial's slots lost for a timeout. It then grows while under two in five calls hang. */
    private static final double TIMEOUT_COST = 1.5;

    /** How far the baseline follows one quicker round, which may be chance. */
    private static final double FOLLOW = 0.3;

    /** A cut has helped if latency falls to this share. */
    private static final double FELL = 0.7;

    /** It goes on trial after this many durations of a call with no sign that it helps, or sooner if no baseline could allow them. */
    private static final double UNPROVEN = 95;

    private static final double UNPROVEN_AND_SLOW = 35;

    private final Latency latency;
    private final double usualRunning;
    private double size;

    /** The latency with no queue. */
    private double baseline;

    /** Answers to calls from before this moment have met a queue that the present size did not cause. */
    double cleanFrom;

    /** Whether it began with a queue, or has since seen one. */
    boolean hasSeenQueue;

    private double refusedAt;
    private boolean hasRefused;

    private double roundAt;
    private double roundSeconds;
    private int roundAnswers;

    private double lastMean;

    /** When latency last fell, or a trial last failed. */
    private double provenAt;

    /** The size and the latency where the latest cuts began, or where they last helped. */
    private double markSize;

    private double markLatency = Double.POSITIVE_INFINITY;

    /** The size that passes a trial, or zero while it is steered. */
    private double goal;

    /** The latency that a trial must keep to, and what it has lately been. */
    private double reference;

    private double trialLatency;

    /** Whether the trial's first round, which gives the reference, is still to come. */
    private boolean measuring = true;

    private boolean wasSteered;

    /** It starts on trial if it is given a number of net successes that pass one. */
    Limit(Latency latency, double usualRunning, double size, int trialSuccesses, double now) {
        this.latency = latency;
        this.usualRunning = usualRunning;
        this.size = size;
        this.markSize = size;
        this.reference = latency.isKnown() ? latency.usual : Double.POSITIVE_INFINITY;
        this.baseline = Math.min(reference, highestBaseline());
        this.trialLatency = latency.usual;
        this.goal = trialSuccesses > 0 ? size + trialSuccesses : 0;
        this.cleanFrom = now;
        this.refusedAt = now;
        this.roundAt = now;
        this.provenAt = now;
    }

    int slots() {
        return (int) Math.max(1, Math.round(size));
    }

    private boolean isOnTrial() {
        return goal > 0;
    }

    /** A queue takes a while to show, so a trial goes on for as long as it refuses calls. */
    boolean hasPassed(double now) {
        return isOnTrial() && size >= goal && (!hasRefused || now - refusedAt > 4 * trialLatency);
    }

    /** Returns when it has refused nothing for long enough to go. */
    double needlessAt() {
        return refusedAt + Math.max(Math.max(Latency.BEARABLE_SECONDS, latency.bearable()), 2 * latency.recent);
    }

    void onRefusal(double now) {
        hasRefused = true;
        refusedAt = now;
    }

    void onTimeout(double weight, boolean mostHang) {
        if (isOnTrial()) {
            size = Math.max(markSize, size - weight * TIMEOUT_COST);
        } else if (mostHang) {
            // No answers are coming to steer by.
            size = Math.max(1, size - weight / 2);
            markLatency = Double.POSITIVE_INFINITY;
        }
    }

    void onSuccess(double start, double now) {
        if (start < cleanFrom) {
            return;
        }
        double took = now - start;
        if (isOnTrial() && staysOnTrial(took, now)) {
            return;
        }
        double mean = addToRound(took);
        // The first answers of a round are its quickest, so it takes two for each slot, unless it is far too slow
        // anyway.
        if (roundAnswers >= (mean > 3 * aim() ? Math.max(2, size / 2) : Math.max(ROUND, 2 * size))) {
            steer(Math.max(mean, Double.MIN_NORMAL), now);
            endRound(now);
        }
    }

    private boolean staysOnTrial(double took, double now) {
        trialLatency += (took - trialLatency) / ROUND;
        if (measuring) {
            // The service may have come back slower than it was.
            double mean = addToRound(took);
            if (roundAnswers >= Math.max(ROUND, 1.5 * markSize)) {
                setReference(mean);
                baseline = Math.min(mean, highestBaseline());
                endRound(now);
            }
        }
        if (!measuring) {
            // A reference that was taken while a queue drained is too high.
            reference = Math.min(reference, AIM * trialLatency);
            baseline = Math.min(baseline, reference);
        }
        if (!latency.isSlow(trialLatency, reference)) {
            size++;
        } else if (!measuring) {
            goal = 0;
            // Latency shows a round trip late, and the size has doubled since.
            size = wasSteered ? Math.max(markSize, size / 2) : size;
            markLatency = Double.POSITIVE_INFINITY;
        }
        return isOnTrial();
    }

    private void setReference(double mean) {
        reference = mean;
        trialLatency = mean;
        measuring = false;
    }

    private double addToRound(double took) {
        roundSeconds += took;
        return roundSeconds / ++roundAnswers;
    }

    private void endRound(double now) {
        roundAt = now;
        roundSeconds = 0;
        roundAnswers = 0;
    }

    private void steer(double mean, double now) {
        if (mean < baseline) {
            baseline = Double.isFinite(baseline) ? baseline * StrictMath.pow(mean / baseline, FOLLOW) : mean;
        }
        hasSeenQueue |= mean > aim();
        boolean fell = mean < FELL * markLatency;
        provenAt = fell ? now : provenAt;
        boolean inDoubt = now - provenAt > mean * (mean > 1.4 * highestBaseline() ? UNPROVEN_AND_SLOW : UNPROVEN);
        if (mean <= aim() || fell) {
            markSize = size;
            markLatency = mean;
        } else if (size <= Math.max(markSize / 2, Math.max(2, usualRunning))) {
            // Cuts have not helped, so the service has become slower, or its queue is somebody else's.
            inDoubt |= mean > 2 * aim() && Math.abs(mean - lastMean) < mean / 5;
            baseline = Math.min(Math.min(mean, markLatency), highestBaseline());
            markLatency = mean;
            size = markSize;
        }
        lastMean = mean;
        latency.setUsual(baseline);
        if (inDoubt) {
            wasSteered = true;
            size = Math.max(size, markSize);
            goal = size + ROUND;
            setReference(mean);
        } else if (refusedAt >= roundAt) {
            double ratio = aim() / mean;
            // Far above the aim, slack would keep the limit from falling far enough to show that cuts do not help.
            double slack = ratio > 0.5 && mean < latency.timeout() / 2 ? SLACK : 0;
            double change = size * (Math.max(0.5, Math.min(2, ratio)) - 1) + slack;
            size = Math.max(1, size + GAIN * change);
            cleanFrom = change < 0 ? now : cleanFrom;
        }
    }

    private double highestBaseline() {
        return OF_TIMEOUT * latency.timeout();
    }

    private double aim() {
        return Math.max(AIM * baseline, baseline + Latency.JITTER);
    }
}
