package dev.circuitbreaker.core.rules;

import dev.circuitbreaker.core.util.Clock;
import dev.circuitbreaker.core.util.Text;
import java.time.Duration;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Opens on evidence that most calls now fail, which is when refusing a call becomes the better bet, or that they hang.
 *
 * <p><b>Failures.</b> It keeps the lead of failures over successes, never below zero. That is a CUSUM test between a
 * service that fails a share {@code e} of its calls and one that fails {@code 1 - e}, and it drifts upward exactly when
 * more than half fail. Chance alone reaches a lead of {@code n} about {@code (e / (1 - e))^n} times a call, so the lead
 * needed follows from the usual error rate and from how many calls there are to be unlucky with. Errors are learned
 * only from runs that came to nothing, so a fault never becomes the normal.
 *
 * <p><b>Hangs.</b> It opens when calls keep arriving and none ends, for longer than any recent success took. That time
 * is counted in steps that each need a new call, so a burst, or a pause of this JVM, is a single step.
 *
 * <p>A success takes no lock, and writes only while there is a lead or a silence to end.
 */
final class AdaptiveTrip implements TripRule {
    /** At most one false alarm in this long: each refuses a second or so of traffic, so under a thousandth of it. */
    private static final double SECONDS_PER_FALSE_ALARM = 3600;
    /** Any service can have a bad minute, however clean its record. */
    private static final double LEAST_ERROR_RATE = 0.1;
    /** Nearer to a half, the lead needed would grow without end. */
    private static final double MOST_ERROR_RATE = 0.45;
    /** Two failures together often have one cause, such as a stale connection and its retry. */
    private static final int LEAST_LEAD = 3;

    /** Shorter silences are everyday events: a lost packet's retransmission, a collection on the other side. */
    private static final long LEAST_SILENCE = TimeUnit.MILLISECONDS.toNanos(400);
    /** Also the fewest calls that make a hang, so that one or two slow ones on a quiet service do not. */
    private static final int SILENT_STEPS = 8;
    /** With fewer calls seen, the slowest of them says little. */
    private static final int CALLS_TO_KNOW_LATENCY = 30;

    private final Clock clock;
    private final TrafficStats stats;
    private final AtomicInteger lead = new AtomicInteger();
    private final AtomicInteger silentSteps = new AtomicInteger();
    private volatile long silentSince;
    private volatile long lastStepAt;

    private int leadNeeded;
    private long failuresInRun;
    private long callsBeforeRun;

    AdaptiveTrip(Clock clock, TrafficStats stats) {
        this.clock = clock;
        this.stats = stats;
        this.callsBeforeRun = stats.calls();
    }

    /** Returns how long a call may take before it looks hung. */
    static long longestSilence(TrafficStats stats) {
        return Math.max(LEAST_SILENCE, stats.slowestSuccessNanos() / 2 * 3);
    }

    @Override
    public boolean timesNextCall() {
        return stats.samples();
    }

    @Override
    public @Nullable Verdict onStart(long now) {
        stats.sawCall(now);
        if (silentSteps.get() == 0) {
            silentSince = now;
        } else if (now - lastStepAt < longestSilence(stats) / SILENT_STEPS) {
            return null;
        }
        lastStepAt = now;
        if (silentSteps.incrementAndGet() <= SILENT_STEPS
                || stats.calls() < CALLS_TO_KNOW_LATENCY
                || stats.slowestSuccessNanos() == 0) {
            return null;
        }
        return Verdict.open(
                "calls kept arriving and none ended for " + Text.roughly(Duration.ofNanos(now - silentSince))
                        + ", though the slowest recent success took "
                        + Text.roughly(Duration.ofNanos(stats.slowestSuccessNanos())));
    }

    @Override
    public void onAnswer(long start, boolean good) {
        if (silentSteps.get() != 0) {
            silentSteps.set(0);
        }
        if (good && start != Clock.UNREAD) {
            stats.sawSuccess(start, clock.now());
        }
    }

    @Override
    public @Nullable Verdict onSuccess(long start, long now) {
        if (lead.get() != 0) {
            lead.updateAndGet(ahead -> Math.max(0, ahead - 1));
        }
        return null;
    }

    @Override
    public synchronized @Nullable Verdict onFailure(long start, long now) {
        int ahead = lead.incrementAndGet();
        if (ahead == 1) {
            startRun();
        }
        failuresInRun++;
        if (ahead < leadNeeded) {
            return null;
        }
        return Verdict.open(String.format(
                Locale.ROOT,
                "%d of the last %d calls failed, too many for chance at %.0f%% usual errors and %.1f calls a second",
                failuresInRun,
                2 * failuresInRun - ahead,
                100 * stats.errorRate(),
                stats.callsPerSecond()));
    }

    @Override
    public boolean hasFailures() {
        return lead.get() != 0;
    }

    @Override
    public RecoveryRule recovery() {
        return AdaptiveRecovery.begin(clock, stats, lead.get(), silentSteps.get() > SILENT_STEPS);
    }

    private void startRun() {
        long calls = stats.calls();
        if (failuresInRun > 0) {
            // The last run had as many successes as failures, whatever the sample of calls says.
            stats.sawErrors(failuresInRun, Math.max(2 * failuresInRun, calls - callsBeforeRun));
        }
        callsBeforeRun = calls;
        failuresInRun = 0;
        double errors = Math.max(LEAST_ERROR_RATE, Math.min(MOST_ERROR_RATE, stats.plausibleErrorRate()));
        double evidence = Math.log(stats.callsPerSecond() * SECONDS_PER_FALSE_ALARM);
        leadNeeded = Math.max(LEAST_LEAD, (int) Math.round(evidence / Math.log((1 - errors) / errors)));
    }
}
