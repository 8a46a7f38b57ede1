package dev.circuitbreaker.core.engine;

import dev.circuitbreaker.core.CallTimeoutException;
import dev.circuitbreaker.core.Outcome;
import dev.circuitbreaker.core.util.Causes;
import dev.circuitbreaker.core.util.Nanos;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** One run of work that can wait, on its thread, with all its tries. */
public final class BackgroundRun {
    /** Tries of work that fails while other calls succeed. */
    private static final int TRIES = 5;
    /** A closed breaker has a permit at once, and tries with no pause would open it for everybody. It doubles each time. */
    private static final long FIRST_PAUSE = Nanos.SECOND / 10;

    /** How long its calls wait, whether it is safe to run again, and what stops it. */
    public record Work(long nanos, boolean repeats, Shutdown shutdown) {}

    /** What the latest call ran into. With no exception it returned a bad value, and the work may make one of that. */
    private record Trouble(Gate gate, @Nullable Throwable thrown, Outcome outcome) {}

    private final Work work;
    private final @Nullable BackgroundRun outer = (BackgroundRun) CallerThread.state()[CallerThread.WORK];
    private final long began = System.nanoTime();
    /** By the scheduler of the first breaker that it calls, so that a test's ticker drives it. */
    private long deadline = -1;

    private volatile @Nullable Trouble trouble;
    private boolean repeated;
    private boolean lastTry;
    private long pause = FIRST_PAUSE;
    private long recoveries = -1;
    private int failuresBesideSuccesses = 1;

    private BackgroundRun(Work work) {
        this.work = work;
    }

    public static <T extends @Nullable Object> T run(Work work, Body<T> body) {
        BackgroundRun run = new BackgroundRun(work);
        try (CallerThread.Scope scope = CallerThread.with(CallerThread.WORK, run)) {
            while (true) {
                try {
                    return body.call();
                } catch (Throwable thrown) {
                    if (!run.awaitNextTry(thrown)) {
                        throw BlockingCall.rethrow(thrown);
                    }
                }
            }
        }
    }

    Shutdown shutdown() {
        return work.shutdown;
    }

    /** Returns how long a call that comes now may wait. */
    long waitNanos(Scheduler scheduler) {
        deadline = deadline >= 0
                ? deadline
                : Math.max(0, Nanos.after(scheduler.now(), work.nanos) - (System.nanoTime() - began));
        return lastTry ? 0 : repeated ? Math.max(0, deadline - scheduler.now()) : work.nanos;
    }

    /** Returns whether a refusal inside a transaction is to reach work that can wait outside it. */
    boolean unwinds() {
        return (work.repeats && !lastTry) || (outer != null && outer.unwinds());
    }

    /** Takes the end of one of its calls, perhaps on another thread. */
    void onEnd(Gate gate, Outcome outcome, @Nullable Throwable thrown) {
        Trouble seen = trouble;
        if (outcome.isFailure()) {
            onTrouble(gate, thrown, outcome);
        } else if (seen != null && seen.thrown == null) {
            trouble = null;
        }
    }

    /** Takes a call's failure, or as ignored a refusal that is to unwind. */
    void onTrouble(Gate gate, @Nullable Throwable thrown, Outcome outcome) {
        trouble = new Trouble(gate, thrown, outcome);
        if (outer != null) {
            outer.onTrouble(gate, thrown, outcome);
        }
    }

    private boolean awaitNextTry(Throwable thrown) {
        Trouble seen = trouble;
        trouble = null;
        if (!work.repeats
                || lastTry
                || seen == null
                || !isCause(seen, thrown)
                || Host.current.holdsTransaction()
                || Host.current.isEventLoop()) {
            return false;
        }
        repeated = true;
        Scheduler scheduler = seen.gate.service.clock.scheduler;
        boolean failed = seen.outcome.isFailure();
        if (failed && (keepsFailing(seen) || waitNanos(scheduler) == 0 || !pause())) {
            return false;
        }
        lastTry = !failed && waitNanos(scheduler) == 0;
        Waiter waiter = new Waiter(new Call(seen.gate, Call.Style.PERMIT, null, this), Waiter.Way.BETWEEN_TRIES);
        if (!waiter.join().isRefused()) {
            return true;
        }
        // After the deadline, run once more without waiting, so that the caller gets the usual refusal.
        lastTry = true;
        return !failed && !waiter.gaveUp();
    }

    private static boolean isCause(Trouble seen, Throwable thrown) {
        Throwable own = seen.thrown;
        // Each report of a timeout is an exception of its own.
        return own == null
                ? thrown instanceof Exception
                : Causes.any(
                        thrown,
                        cause -> cause == own
                                || (cause instanceof CallTimeoutException && own instanceof CallTimeoutException));
    }

    private boolean keepsFailing(Trouble seen) {
        long before = recoveries;
        recoveries = seen.gate.recoveries;
        boolean othersSucceed = before >= 0 && recoveries != before && !seen.outcome.isThrottled();
        return othersSucceed && ++failuresBesideSuccesses >= TRIES;
    }

    /** Returns false if it is interrupted, or the application is stopping. */
    private boolean pause() {
        try {
            TimeUnit.NANOSECONDS.sleep(work.shutdown.hasBegun() ? Shutdown.GRACE : pause);
            pause = Math.min(2 * pause, Shutdown.GRACE);
            return !work.shutdown.hasBegun();
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
            return false;
        }
    }
}
