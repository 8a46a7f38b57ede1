package dev.circuitbreaker.core.rules.adaptive;

/**
 * One spell of limiting the calls in flight. It is used under the breaker's lock, and times are in seconds.
 *
 * <p><b>On trial</b> it only asks whether the service takes all that it is sent. Each success adds a slot and each timeout
 * takes more than one away, until it reaches its goal. If answers are slow instead, it is <b>steered</b>: after each round
 * of answers it moves towards the size at which they take a little longer than with no queue.
 */
final class Limit {
    /** The latency to aim at, in baseline ones: enough of a queue to keep workers busy, too little to thrash. */
    private static final double AIM = 1.5;

    /** The baseline latency is taken to be at most this share of the timeout, which leaves room for the slower calls. */
    private static final double OF_TIMEOUT = 0.33;

    /** Extra slots, which keep workers busy where many instances have a few each, and even out the instances' shares. */
    private static final double SLACK = 2;

    /** The share of a correction that one round makes. The whole would follow chance. */
    private static final double GAIN = 0.6;

    /** Answers that make a round. */
    static final int ROUND = 8;

    /** A trial's slots lost for a timeout. It then grows while under two in five calls hang. */
    private static final double TIMEOUT_COST = 1.5;

    /** How far the baseline latency follows one quicker round, which may be chance. */
    private static final double FOLLOW = 0.3;

    /** How far it rises at a time once a round has confirmed it. Instances that take more outbid one another. */
    private static final double CONCESSION = 1.25;

    /** A cut has helped if latency falls to this share. */
    private static final double FELL = 0.7;

    /** A latency this many times the aim needs few answers to prove it. */
    private static final double FAR = 3;

    private final Latency latency;
    private final double runningBefore;
    private final double usualRunning;
    private double size;
    double baseline;

    /** The size that ends a trial, or zero while it is steered. */
    private double goal;

    private double trialLatency;

    /** Answers to earlier calls have met a queue that this size did not cause. */
    double cleanFrom;

    private double refusedAt;
    private boolean hasRefused;
    private double roundAt;
    private double roundSeconds;
    private int roundAnswers;

    /** Where the latest cuts began, or where they last helped. */
    private double markSize;
    /** Whether any round has been as quick as the aim. */
    private boolean confirmed;

    /** Whether a later round has been slower, which shows that latency depends on the load. */
    boolean foundQueue;

    private double markLatency = Double.POSITIVE_INFINITY;

    /** It starts on trial if it is given a number of net successes that pass one. */
    Limit(Latency latency, Backlog backlog, double size, double baseline, int trialSuccesses, double now) {
        this.latency = latency;
        this.runningBefore = backlog.running();
        this.usualRunning = backlog.usualRunning();
        this.size = size;
        this.markSize = size;
        this.baseline = Math.min(baseline, OF_TIMEOUT * latency.timeout());
        this.trialLatency = this.baseline;
        this.goal = trialSuccesses > 0 ? size + trialSuccesses : 0;
        this.cleanFrom = now;
        this.refusedAt = now;
        this.roundAt = now;
    }

    int slots() {
        return (int) Math.max(1, Math.round(size));
    }

    boolean isOnTrial() {
        return goal > 0;
    }

    /** A queue takes a while to show, so a trial goes on for as long as it refuses calls. */
    boolean hasPassed(double now) {
        return isOnTrial() && size >= goal && (!hasRefused || now - refusedAt > 2 * baseline);
    }

    /** Returns when it has refused nothing for long enough to go. */
    double needlessAt() {
        return refusedAt + Math.max(Math.max(Latency.BEARABLE_SECONDS, latency.bearable()), 2 * latency.recent);
    }

    void onRefusal(double now) {
        hasRefused = true;
        refusedAt = now;
    }

    void onTimeout(boolean mostHang) {
        if (isOnTrial()) {
            size = Math.max(markSize, size - TIMEOUT_COST);
        } else if (mostHang) {
            // No answers are coming to steer by.
            size = Math.max(1, size - 0.5);
            markLatency = Double.POSITIVE_INFINITY;
        }
    }

    void onSuccess(double start, double now) {
        if (start < cleanFrom) {
            return;
        }
        double took = now - start;
        if (isOnTrial()) {
            trialLatency += (took - trialLatency) / ROUND;
            if (!latency.isSlow(trialLatency, baseline)) {
                size++;
                return;
            }
            goal = 0;
            markLatency = Double.POSITIVE_INFINITY;
        }
        roundSeconds += took;
        double mean = roundSeconds / ++roundAnswers;
        // The first answers of a round are its quickest, so it takes two for each slot.
        double needed = mean > FAR * aim() ? Math.max(2, size / 2) : Math.max(ROUND, 2 * size);
        if (roundAnswers >= needed) {
            steer(Math.max(mean, Double.MIN_NORMAL), now);
            roundAt = now;
            roundSeconds = 0;
            roundAnswers = 0;
        }
    }

    private void steer(double mean, double now) {
        if (mean < baseline) {
            baseline = Double.isFinite(baseline) ? baseline * StrictMath.pow(mean / baseline, FOLLOW) : mean;
        }
        confirmed |= mean <= aim();
        foundQueue |= confirmed && mean > aim();
        if (mean <= aim() || mean < FELL * markLatency) {
            markSize = size;
            markLatency = mean;
        } else if (size <= Math.max(markSize / 2, Math.max(2, usualRunning))) {
            takeBackCuts(mean);
        }
        latency.setUsual(baseline);

        double ratio = aim() / mean;
        if (!isOnTrial() && refusedAt >= roundAt) {
            // Far above the aim, slack would keep the limit from falling far enough to show that cuts do not help.
            double slack = ratio > 0.5 && mean < latency.timeout() / 2 ? SLACK : 0;
            double change = size * (Math.max(0.5, Math.min(2, ratio)) - 1) + slack;
            size = Math.max(1, size + GAIN * change);
            cleanFrom = change < 0 ? now : cleanFrom;
        }
    }

    /** Cuts have not made answers quicker, so the service has become slower, or its queue is somebody else's. */
    private void takeBackCuts(double mean) {
        double most = OF_TIMEOUT * latency.timeout();
        boolean farSlower = !confirmed && mean > FAR * baseline && mean < most;
        baseline = Math.min(Math.min(mean, markLatency), confirmed ? Math.min(most, CONCESSION * baseline) : most);
        markLatency = mean;
        size = markSize;
        if (farSlower) {
            goal = Math.max(runningBefore, size + ROUND);
            trialLatency = baseline;
        }
    }

    private double aim() {
        return Math.max(AIM * baseline, baseline + Latency.JITTER);
    }
}
