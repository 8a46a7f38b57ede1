package dev.circuitbreaker.core;

import dev.circuitbreaker.core.state.StateMachine;
import dev.circuitbreaker.core.timer.Timer;
import dev.circuitbreaker.core.util.Causes;
import dev.circuitbreaker.core.util.Clock;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** One run of {@link BackgroundWork} on its thread, with all its tries. */
final class BackgroundRun {
    private static final ThreadLocal<@Nullable BackgroundRun> CURRENT = new ThreadLocal<>();

    /** Tries of work that fails while other calls succeed. */
    private static final int TRIES = 5;

    /** A closed breaker has a permit at once, and tries with no pause would open it for everybody. It doubles each time. */
    private static final long FIRST_PAUSE = TimeUnit.MILLISECONDS.toNanos(100);

    /** Spares applications that have no such work a look at the thread on each call. */
    private static volatile boolean everUsed;

    final BackgroundWork work;
    private final @Nullable BackgroundRun outer = CURRENT.get();
    private final long began = System.nanoTime();

    /** By the timer of the first breaker in trouble, so that a {@link ManualTicker} drives it. */
    private long deadline = Clock.UNREAD;

    private volatile @Nullable Trouble trouble;
    private boolean repeated;
    private boolean lastTry;
    private long pause = FIRST_PAUSE;
    private long recoveries = -1;
    private int failuresBesideSuccesses = 1;

    /** The permit that it has waited for between two tries. */
    private @Nullable RunningCall reserved;

    /** What the latest call ran into. With no exception it returned a bad value, and the work may make one of that. */
    private record Trouble(StateMachine machine, @Nullable Throwable thrown, Outcome outcome) {}

    private BackgroundRun(BackgroundWork work) {
        this.work = work;
    }

    static @Nullable BackgroundRun current() {
        return everUsed ? CURRENT.get() : null;
    }

    static <T extends @Nullable Object, X extends Throwable> T run(BackgroundWork work, CircuitBreaker.Call<T, X> body)
            throws X {
        if (!everUsed) {
            everUsed = true;
        }
        BackgroundRun run = new BackgroundRun(work);
        CURRENT.set(run);
        try {
            while (true) {
                try {
                    return body.call();
                } catch (Throwable thrown) {
                    run.release();
                    if (!run.awaitNextTry(thrown)) {
                        throw thrown;
                    }
                }
            }
        } finally {
            run.release();
            CURRENT.set(run.outer);
        }
    }

    /** Returns how long a call that comes now may wait. */
    long waitNanos(Timer timer) {
        deadline = deadline != Clock.UNREAD
                ? deadline
                : Math.max(0, Clock.after(timer.now(), work.nanos) - (System.nanoTime() - began));
        return lastTry ? 0 : repeated ? Math.max(0, deadline - timer.now()) : work.nanos;
    }

    /** Returns whether a refusal inside a transaction is to reach work that can wait outside it. */
    boolean unwinds() {
        return (work.repeats && !lastTry) || (outer != null && outer.unwinds());
    }

    /** Takes a call's failure, or a refusal that is to unwind, as ignored. It may come from another thread. */
    void onTrouble(StateMachine machine, @Nullable Throwable thrown, Outcome outcome) {
        trouble = new Trouble(machine, thrown, outcome);
        if (outer != null) {
            outer.onTrouble(machine, thrown, outcome);
        }
    }

    void onSuccess() {
        Trouble seen = trouble;
        if (seen != null && seen.thrown == null) {
            trouble = null;
        }
    }

    /** Returns the permit that it holds for this breaker, if any. One for another is not held through a wait. */
    @Nullable
    RunningCall takeReserved(StateMachine machine) {
        RunningCall held = reserved;
        if (held != null && held.machine == machine) {
            reserved = null;
            return held;
        }
        return null;
    }

    void release() {
        if (reserved != null) {
            reserved.end(Ending.Known.UNRELATED);
            reserved = null;
        }
    }

    private boolean awaitNextTry(Throwable thrown) {
        Trouble seen = trouble;
        trouble = null;
        if (!work.repeats || lastTry || seen == null || !isCause(seen, thrown) || !Entrance.mayBlock()) {
            return false;
        }
        repeated = true;
        boolean failed = seen.outcome.isFailure();
        if (failed && (keepsFailing(seen) || waitNanos(seen.machine.group.timer) == 0 || !pause())) {
            return false;
        }
        // With its time up, work that was only refused is not to be sent back here.
        lastTry = !failed && waitNanos(seen.machine.group.timer) == 0;
        try {
            reserved = Entrance.await(seen.machine, CallKind.BLOCKING, this);
            return true;
        } catch (CircuitBreakerException refusal) {
            // Work that was only refused runs once more, to be refused as usual.
            lastTry = true;
            return !failed && !refusal.skipsFallbacks;
        }
    }

    private static boolean isCause(Trouble seen, Throwable thrown) {
        Throwable own = seen.thrown;
        return own == null
                ? thrown instanceof Exception
                // Each report of a timeout is an exception of its own.
                : Causes.any(
                        thrown,
                        cause -> cause == own
                                || (cause instanceof CallTimeoutException && own instanceof CallTimeoutException));
    }

    private boolean keepsFailing(Trouble seen) {
        long before = recoveries;
        recoveries = seen.machine.recoveries();
        boolean othersSucceed = before >= 0 && recoveries != before && !seen.outcome.asksToSlowDown();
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
