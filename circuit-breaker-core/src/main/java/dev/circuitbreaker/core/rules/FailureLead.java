package dev.circuitbreaker.core.rules;

import dev.circuitbreaker.core.util.Text;
import java.util.Locale;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Tells when most calls fail, which is when refusing a call becomes the better bet.
 *
 * <p>Errors often come back much sooner than successes, or much later, so the order in which calls end is misleading. This
 * keeps a sample of calls in the order in which they started, and judges a failure among the calls that started with it. A
 * call that is still running counts as a success.
 *
 * <p>The evidence is how far failures lead successes over the worst recent stretch. That is a CUSUM test between a service
 * that fails a share {@code e} of its calls and one that fails {@code 1 - e}. Chance alone reaches a lead of {@code n} about
 * {@code (e / (1 - e))^n} times a call, so the lead needed follows from the usual error rate and from how many calls there
 * are to be unlucky with.
 *
 * <p>A call's place in the sample travels in the low bits of its start time, which is thereby rounded up to half a
 * microsecond. So only a failure takes a lock, and nothing is allocated.
 */
final class FailureLead {
    /** At most one false alarm in this long: each refuses a second or so of traffic, so under a thousandth of it. */
    private static final double SECONDS_PER_FALSE_ALARM = 3600;
    /** Any service can have a bad minute, however clean its record. */
    private static final double LEAST_ERROR_RATE = 0.1;
    /** Nearer to a half, the lead needed would grow without end. */
    private static final double MOST_ERROR_RATE = 0.39;
    /** Two failures together often have one cause, such as a stale connection and its retry. */
    private static final int LEAST_LEAD = 3;

    /** Holds the longest lead needed several times over. */
    private static final int SIZE = 128;

    // The low bits of a start: whether the call is in the sample, a bit for the caller, and the call's place.
    static final long SPARE_BIT = 2;
    private static final long SAMPLED = 1;
    private static final long PLACE_AND_FLAGS = 4L * SIZE - 1;
    // A cell is a start with its two flags replaced by one of these, or by zero for a call that says nothing.
    private static final long RUNNING = 1;
    private static final long SUCCEEDED = 2;
    private static final long FAILED = 3;
    private static final long STATE = 3;

    private final TrafficStats stats;
    private final AtomicLongArray cells = new AtomicLongArray(SIZE);
    private final AtomicInteger next = new AtomicInteger();
    /** Racy updates only move the sample a little. */
    private volatile long sampleAt = Long.MIN_VALUE;
    /** The sample has to reach back far enough to still hold a call when it fails. */
    private volatile long slowestFailure;

    FailureLead(TrafficStats stats) {
        this.stats = stats;
    }

    /** Returns the start to report the call with. */
    long onStart(long now) {
        return now < sampleAt ? now & ~STATE : sample(now);
    }

    private long sample(long now) {
        // The sample spans four times the longest that a call takes, and a burst may fill half of it at once.
        long spacing = Math.max(stats.patience(), slowestFailure) / (SIZE / 4);
        sampleAt = Math.max(sampleAt, now - SIZE / 2 * spacing) + spacing;
        long slowest = slowestFailure;
        slowestFailure = slowest - slowest / (4 * SIZE);
        int place = next.getAndIncrement() & (SIZE - 1);
        long start = ((now + PLACE_AND_FLAGS) & ~PLACE_AND_FLAGS) | (long) place << 2;
        long oldest = cells.getAndSet(place, start | RUNNING) & STATE;
        // Only calls that leave the sample are learned from, so an outage is found before it can become the normal.
        if (oldest != 0) {
            stats.sawOutcomes(oldest == FAILED ? 1 : 0, 1);
        }
        return start | SAMPLED;
    }

    void onSuccess(long start) {
        settle(start, SUCCEEDED);
    }

    void onIgnored(long start) {
        settle(start, 0);
    }

    /** Takes a call that has been running for {@code nanos} and is not known by its start. */
    @Nullable
    Trouble onSlowCall(long nanos, long now) {
        for (int back = SIZE; back > 0; back--) {
            long cell = cellAt(back);
            if ((cell & STATE) == RUNNING && now - time(cell) >= nanos) {
                return onFailure(cell, now);
            }
        }
        slowestFailure = Math.max(slowestFailure, nanos);
        return null;
    }

    @Nullable
    Trouble onFailure(long start, long now) {
        long took = Math.max(0, now - start);
        boolean sampled = settle(start, FAILED);
        if (4 * took <= now - time(cellAt(SIZE)) || (cellAt(SIZE) & STATE) == 0) {
            // While calls fail, the sample takes more of them, as far as it can without losing sight of any.
            sampleAt = Math.min(sampleAt, now) - Math.max(stats.patience(), slowestFailure) / (SIZE / 4);
        } else if (!sampled) {
            slowestFailure = Math.max(slowestFailure, took);
        }
        return sampled ? judge(start, took, now) : null;
    }

    boolean hasFailures() {
        return IntStream.range(0, SIZE).anyMatch(place -> (cells.get(place) & STATE) == FAILED);
    }

    private boolean settle(long start, long state) {
        long cell = start & ~STATE;
        return (start & SAMPLED) != 0
                && cells.compareAndSet((int) (start >> 2) & (SIZE - 1), cell | RUNNING, cell | state);
    }

    private synchronized @Nullable Trouble judge(long start, long took, long now) {
        // Where calls fail only after they are overdue, the other overdue ones are going the same way.
        long overdueBefore = stats.knowsLatency() && took > stats.patience() ? now - stats.patience() : 0;
        Tally all = new Tally();
        Tally worst = new Tally();
        boolean judging = false;
        long oldest = now;
        for (int back = 1; back <= SIZE; back++) {
            long cell = cellAt(back);
            long state = cell & STATE;
            boolean failed = state == FAILED || (state == RUNNING && time(cell) < overdueBefore);
            // Calls that started after this one say nothing while they run, unless a later one has succeeded.
            judging |= state == SUCCEEDED || (state != 0 && time(cell) <= start + took / 8);
            if (failed || (judging && state != 0)) {
                all.add(failed);
                oldest = time(cell);
            }
            if (judging && all.lead() > worst.lead()) {
                worst.copy(all);
            }
        }
        int earlierFailures = all.failures - worst.failures;
        int earlier = all.calls - worst.calls;
        // A service that has failed from its very first call gets no benefit of the doubt.
        double usual = stats.hasOutcomes() || all.failures < Math.min(SIZE, next.get()) ? stats.errorRate() : 0;
        if (worst.lead() < leadNeeded(usual, earlierFailures, earlier, all.calls / ((now - oldest) / 1e9 + 1))) {
            return null;
        }
        stats.sawOutcomes(earlierFailures, earlier);
        String reason = String.format(
                Locale.ROOT,
                "%d of %d recent calls %s, too many for chance",
                worst.failures,
                worst.calls,
                stats.looksTimedOut(took) ? "failed after about " + Text.roughly(took) : "failed");
        return new Trouble(Trouble.Kind.FAILURES, reason, worst.lead(), stats.looksTimedOut(took) ? took : 0);
    }

    private static int leadNeeded(double usual, int earlierFailures, int earlier, double callsPerSecond) {
        // The sample shows a rise in errors long before the usual rate does, which counts here for ten calls.
        double recent = (earlierFailures + 10 * usual) / (earlier + 10);
        double errors = earlier < SIZE / 2 ? recent : Math.max(recent, usual);
        double plausible = errors + Math.sqrt(errors * (1 - errors) / (SIZE / 2.0));
        double bounded = Math.max(LEAST_ERROR_RATE, Math.min(MOST_ERROR_RATE, plausible));
        double evidence = Math.log(callsPerSecond * SECONDS_PER_FALSE_ALARM);
        return Math.max(LEAST_LEAD, (int) Math.round(evidence / Math.log((1 - bounded) / bounded)));
    }

    private long cellAt(int back) {
        return cells.get((next.get() - back) & (SIZE - 1));
    }

    private static long time(long cell) {
        return cell & ~PLACE_AND_FLAGS;
    }

    private static final class Tally {
        int calls;
        int failures;

        void add(boolean failed) {
            calls++;
            failures += failed ? 1 : 0;
        }

        void copy(Tally other) {
            calls = other.calls;
            failures = other.failures;
        }

        int lead() {
            return 2 * failures - calls;
        }
    }
}
