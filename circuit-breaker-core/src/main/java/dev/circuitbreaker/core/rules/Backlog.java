package dev.circuitbreaker.core.rules;

import dev.circuitbreaker.core.util.Text;
import java.util.Locale;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/**
 * Compares the calls that start with those that are answered, to find trouble before any call has failed.
 *
 * <p>Time moves in steps, and eight steps make a window. Each step needs a new call, so a burst, or a pause of this JVM, is
 * a single step. A step also lasts at least the usual gap between calls, so a batch for a rarely called service is not
 * judged by what its pings have taught.
 */
final class Backlog {
    /** Also the fewest calls that make a hang, so that one or two slow ones on a quiet service do not. */
    private static final int WINDOW = 8;

    private static final int KEPT = 2 * WINDOW + 1;
    /** The backlog of a healthy service wanders by less than this share of a window's calls. */
    private static final double SLACK = 0.1;

    /** A backlog must have grown by so many standard deviations, as arrivals and answers both come at random. */
    private static final double DEVIATIONS = 4;

    /** Above this, watching every call would cost a noticeable share of a processor. */
    private static final double FLOOD_CALLS_PER_SECOND = 100_000;
    /** Still thousands a second, and few enough calls go by unseen when a flood ends. */
    private static final int WATCH_ONE_IN = 16;

    private final TrafficStats stats;
    private final LongAdder started = new LongAdder();
    private final LongAdder answered = new LongAdder();
    private final AtomicLong nextStepAt = new AtomicLong();

    // Only the thread that takes a step writes these.
    private final long[] times = new long[KEPT];
    private final long[] starts = new long[KEPT];
    private final long[] answers = new long[KEPT];
    private long step = -1;
    private int stepsBehind;
    private long runningWhenKeepingUp;
    // Since the rate of answers last rose.
    private long levelStarted;
    private long levelAnswered;

    /** Over the last few successes. Averaging logarithms keeps one straggler from moving it far. */
    private double logLatency;

    private long peak;
    private volatile int callsPerWatched = 1;
    private volatile boolean watchAll;
    private volatile long quickestSinceStep = Long.MAX_VALUE;

    private record Span(long started, long answered, double seconds) {
        boolean keptUp() {
            return started - answered <= Math.max(1, SLACK * started);
        }
    }

    Backlog(TrafficStats stats) {
        this.stats = stats;
        stats.forgetPending();
    }

    /** Returns whether to tell it of the call that is arriving. */
    boolean watches() {
        return callsPerWatched == 1 || ThreadLocalRandom.current().nextInt(WATCH_ONE_IN) == 0;
    }

    /** Says that it will be told of every call, whatever {@link #watches} says. */
    void watchAll(boolean all) {
        watchAll = all;
    }

    void onStart() {
        started.increment();
    }

    void onAnswer() {
        answered.increment();
    }

    /** Takes the latency of a sample of the successes. */
    void onSuccess(long nanos) {
        long running = running() * callsPerWatched;
        peak = Math.max(peak, running);
        logLatency += (Math.log((double) nanos + 1) - logLatency) / 4;
        quickestSinceStep = Math.min(quickestSinceStep, nanos);
        stats.sawSuccess(nanos, running);
    }

    long running() {
        return started.sum() - answered.sum();
    }

    long peak() {
        return peak;
    }

    /** After a silence, returns how long the first of the unanswered calls took, or the longest time if none has ended. */
    long quickestLateAnswer() {
        return quickestSinceStep;
    }

    double callsPerSecond(long now) {
        int from = index(WINDOW);
        long calls = started.sum() - starts[from];
        return now - times[from] < stats.patience() / WINDOW
                ? stats.callsPerSecond()
                : Math.max(1 / 30.0, calls * 1e9 / (now - times[from]));
    }

    /** Takes a step if one is due, and returns the trouble that it shows, if any. */
    @Nullable
    Trouble check(long now) {
        long due = nextStepAt.get();
        return now >= due && nextStepAt.compareAndSet(due, now + stepNanos()) ? takeStep(now) : null;
    }

    private long stepNanos() {
        return Math.max(stats.patience() / WINDOW, step < 1 ? 0 : (long) (1e9 / stats.callsPerSecond()));
    }

    private @Nullable Trouble takeStep(long now) {
        step++;
        times[index(0)] = now;
        answers[index(0)] = answered.sum();
        starts[index(0)] = started.sum();
        quickestSinceStep = Long.MAX_VALUE;
        Span last = span(1, 0);
        if (last.seconds > 0) {
            stats.sawTraffic(last.started, last.seconds);
            double rate = last.started / last.seconds * callsPerWatched;
            callsPerWatched = rate > FLOOD_CALLS_PER_SECOND && !watchAll ? WATCH_ONE_IN : 1;
        }
        Span window = span(WINDOW, 0);
        if (window.keptUp() || catchesUp(span(2 * WINDOW, WINDOW), window)) {
            // The rate was reached in the middle of the window.
            levelStarted = starts[index(WINDOW / 2)];
            levelAnswered = answers[index(WINDOW / 2)];
        }
        if (window.keptUp()) {
            stats.keptUp(now, step >= WINDOW);
            stepsBehind = 0;
            runningWhenKeepingUp = running();
            return null;
        }
        stepsBehind++;
        if (!stats.knowsLatency() || step < WINDOW) {
            return null;
        }
        if (window.answered == 0) {
            return trouble(
                    Trouble.Kind.SILENCE,
                    "calls kept arriving and none ended for " + Text.roughly(now - times[index(WINDOW)]));
        }
        return stepsBehind >= 2 * WINDOW && pilesUp(window)
                ? trouble(
                        Trouble.Kind.PILE_UP,
                        String.format(
                                Locale.ROOT,
                                "%d calls have piled up, as %.0f a second arrive and %.0f are answered",
                                running(),
                                window.started / window.seconds,
                                window.answered / window.seconds))
                : null;
    }

    /** A service that has only become slower answers ever more calls as they build up. One that is out of capacity does not. */
    private static boolean catchesUp(Span before, Span window) {
        return window.answered / window.seconds > 1.15 * before.answered / before.seconds;
    }

    /** Slow calls beside the usual ones are no trouble while those are answered as often and as quickly as ever. */
    private boolean pilesUp(Span window) {
        long arrived = starts[index(0)] - levelStarted;
        boolean growing = arrived - (answers[index(0)] - levelAnswered) > DEVIATIONS * Math.sqrt((double) arrived);
        boolean deep = running() - runningWhenKeepingUp >= 2 * window.answered;
        boolean slower = Math.exp(logLatency) > 2 * stats.usual();
        boolean fewer = window.answered / window.seconds < stats.callsPerSecond() / 2;
        return growing && deep && !catchesUp(span(2 * WINDOW, WINDOW), window) && (slower || fewer);
    }

    private Trouble trouble(Trouble.Kind kind, String evidence) {
        return new Trouble(kind, evidence + ", though a success usually takes " + Text.roughly(stats.usual()), 0, 0);
    }

    private Span span(int fromStepsAgo, int toStepsAgo) {
        int from = index(fromStepsAgo);
        int to = index(toStepsAgo);
        return new Span(starts[to] - starts[from], answers[to] - answers[from], (times[to] - times[from]) / 1e9);
    }

    private int index(int stepsAgo) {
        return (int) (Math.max(0, step - stepsAgo) % KEPT);
    }
}
