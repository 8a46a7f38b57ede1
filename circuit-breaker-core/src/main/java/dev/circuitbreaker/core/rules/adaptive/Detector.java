package dev.circuitbreaker.core.rules.adaptive;

import dev.circuitbreaker.core.Outcome;
import dev.circuitbreaker.core.rules.Sample;
import dev.circuitbreaker.core.util.Nanos;
import dev.circuitbreaker.core.util.Text;
import org.jspecify.annotations.Nullable;

/**
 * Decides whether refusing calls would help: all fail, most time out, or the {@link Backlog} grows. Quick errors beside
 * successes are no such sign.
 *
 * <p>Errors come back sooner than successes, and timeouts later, so a call is judged beside those that started with it.
 */
final class Detector {
    /** Calls that make a batch, and the least time that one is open, which bounds how many are made. */
    private static final int BATCH = 20;

    private static final long BATCH_NANOS = 10_000_000;

    /** Timeouts must outnumber successes by this many, and by more where many calls are in flight. */
    private static final double EXCESS_TIMEOUTS = 4;

    /** A slow error counts as this share of a timeout, so only where nearly all calls end so is refusing worth the successes lost. */
    private static final double SLOW_ERROR = 0.16;

    /** A failure that is quicker than this, in seconds, holds few threads. */
    private static final double SLOW_ERROR_SECONDS = 1;

    enum Sign {
        FAILURES,
        HANGS,
        QUEUE
    }

    final Latency latency = new Latency();
    final Backlog backlog = new Backlog(latency);
    private int failuresInARow;
    private Batch batch;
    private double usualRun;
    private double excessTimeouts;
    private long noExcessAt;
    private long timedOutAt;
    private long succeededAt;
    private long countsFrom;
    private boolean silent;

    boolean allFail;
    Outcome lastFailure = Outcome.FAILURE;

    /** Timeouts so far, and slow errors at their weight. */
    double timeouts;

    /** How long the latest of those took, if it was an error. */
    private double slowError;

    /** When a call that was admitted while closed last ended. */
    long lateAt;

    /** The calls that it took for a hang were only slow. */
    boolean silenceEnded;

    Detector(long now) {
        this.batch = new Batch(now, true);
        this.succeededAt = now;
    }

    /** Forgets the trouble, and keeps what is usual. */
    void close(long now) {
        forgetFailures(now);
        failuresInARow = 0;
        allFail = false;
        silent = false;
        silenceEnded = false;

        backlog.restart(now);
    }

    /** The service is back, so calls that started earlier say nothing of it when they fail. */
    void forgetFailures(long startedBefore) {
        countsFrom = startedBefore;
        timedOutAt = -Nanos.NEVER / 2;
        excessTimeouts = 0;
    }

    /** Looks at the calls so far, as another arrives at a closed breaker. */
    @Nullable
    Sign look(long now) {
        if (backlog.showsQueue(now)) {
            return Sign.QUEUE;
        }
        silent = backlog.isSilent();
        return silent || mostHang(now) ? Sign.HANGS : null;
    }

    Batch onStart(long now, boolean closed) {
        latency.onStart(now * 1e-9);
        long age = now - batch.began;
        if (batch.closed != closed
                || (age > BATCH_NANOS && (batch.size >= BATCH || age * 1e-9 > latency.bearable() / 2))) {
            batch = new Batch(now, closed);
        }
        batch.size++;
        return batch;
    }

    boolean hasFailures() {
        return failuresInARow > 0 || excessTimeouts > 0;
    }

    void onSlowCall(long now) {
        slowError = 0;
        addTimeout(1, true, now);
        allFail |= ++failuresInARow >= failuresForOutage();
        lastFailure = Outcome.FAILURE;
    }

    private void addTimeout(double weight, boolean withMostOfItsBatch, long now) {
        timedOutAt = now;
        timeouts += weight;
        excessTimeouts = withMostOfItsBatch ? Math.min(excessTimeouts + weight, 2 * excessNeeded()) : excessTimeouts;
    }

    /** Where errors are usual, so are runs of them. One of eight times the mean length is very rare. */
    private double failuresForOutage() {
        return Outage.FAILURES + Math.floor(8 * usualRun);
    }

    private double excessNeeded() {
        return EXCESS_TIMEOUTS + Math.sqrt(backlog.running) / 2;
    }

    /** A minority of hangs makes such an excess by chance now and then, but not for long. */
    boolean mostHang(long now) {
        return excessTimeouts > 0 && excessTimeouts >= excessNeeded() && (now - noExcessAt) * 1e-9 > hangSeconds() / 2;
    }

    private double hangSeconds() {
        return slowError > 0 ? slowError : latency.timeout();
    }

    boolean manyHang() {
        return excessTimeouts >= EXCESS_TIMEOUTS;
    }

    boolean isSilent(long since) {
        return succeededAt < since;
    }

    /** Returns whether the latest calls have hung, as against succeeded. */
    boolean hangsLately(long now) {
        return silent
                || (timeouts > 0
                        && (timedOutAt > succeededAt
                                || ((backlog.running > 0 || excessTimeouts > EXCESS_TIMEOUTS)
                                        && (now - timedOutAt) * 1e-9 < hangSeconds())));
    }

    String describeFailures(long now) {
        if (!hangsLately(now)) {
            return "calls fail";
        }
        String seen = silent
                ? "calls hang"
                : (slowError > 0 ? "calls fail after " : "calls time out after ") + spell(hangSeconds());
        return failuresInARow == 0 && (now - succeededAt) * 1e-9 < hangSeconds() / 2 && !silent ? "most " + seen : seen;
    }

    static String spell(double seconds) {
        return Text.roughly((long) (seconds * 1e9) + 500_000);
    }

    /** Calls that started together. */
    final class Batch {
        final boolean closed;
        final long began;
        int size;
        int failed;
        int succeeded;

        Batch(long began, boolean closed) {
            this.began = began;
            this.closed = closed;
        }

        void onEnd(Outcome outcome, Sample.Kind kind, long start, long now) {
            if (closed && !Detector.this.batch.closed) {
                lateAt = now;
            }
            if (outcome == Outcome.SUCCESS) {
                succeeded(start, now);
                return;
            }
            latency.onNoAnswer(start * 1e-9);
            if (start >= countsFrom && (outcome.isFailure() || kind == Sample.Kind.CANCELLATION)) {
                double took = (now - start) * 1e-9;
                boolean saysSo = kind == Sample.Kind.TIMEOUT;
                boolean mereError = outcome.isFailure() && !saysSo && !allFail && latency.isMereError(took);
                boolean timedOut = !mereError && latency.timedOut(took, saysSo);
                if (timedOut || outcome.isFailure()) {
                    failed(outcome, timedOut, start, now);
                }
            }
        }

        private void succeeded(long start, long now) {
            double took = (now - start) * 1e-9;
            if (silent && took > latency.bearable()) {
                // The first of the slow calls to end is one of the quickest.
                latency.setUsual(2 * took);
                silenceEnded = true;
            }
            silent = false;
            succeeded++;
            succeededAt = now;
            usualRun += (Math.min(failuresInARow, failuresForOutage()) - usualRun) / BATCH;
            failuresInARow = 0;
            allFail = false;
            excessTimeouts = Math.max(0, excessTimeouts - 1);
            noExcessAt = excessTimeouts == 0 ? now : noExcessAt;
            backlog.onSuccess(took);
            latency.onSuccess(start * 1e-9, took, backlog.running + 1);
        }

        private void failed(Outcome outcome, boolean timedOut, long start, long now) {
            int failures = ++failed;
            double took = (now - start) * 1e-9;
            if (timedOut || (took >= SLOW_ERROR_SECONDS && latency.isKnown() && latency.isSlow(took, latency.recent))) {
                double weight = timedOut ? 1 : SLOW_ERROR;
                silent = false;
                slowError = timedOut ? 0 : took;
                // Until some calls have succeeded, those that are still running may only be slow.
                int lost = latency.isKnown() ? size - succeeded : failures;
                addTimeout(weight, weight * lost > size - lost, now);
            }
            lastFailure = outcome;

            int inARow = ++failuresInARow;
            // A quota that is renewed every second asks for the least wait that HTTP can, and that is too long.
            boolean soonRenewed = outcome.retryAfter().toSeconds() == 1 && now - succeededAt < 1_000_000_000;
            // Successes may still be on their way, unless a whole batch has failed, or next to nothing is in flight.
            boolean noneLeft =
                    (failures >= BATCH && failures == size) || (start >= succeededAt && inARow >= 10 * backlog.running);
            if (inARow >= failuresForOutage() && noneLeft && !soonRenewed) {
                allFail = true;
            }
        }
    }
}
