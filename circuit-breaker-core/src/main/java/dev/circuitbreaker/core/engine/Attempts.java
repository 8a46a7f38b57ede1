package dev.circuitbreaker.core.engine;

import dev.circuitbreaker.core.Outcome;
import dev.circuitbreaker.core.util.Log;
import dev.circuitbreaker.core.util.Nanos;
import java.lang.reflect.Method;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The tries of one call that is safe to repeat, or of one item of background work. For a call, it decides whether a failed try is
 * followed by another, and after how long. A driver that is told to {@link #goOnAfter} a try pauses, and then asks for the
 * {@link #next}. If it cannot, it must {@link #stop}.
 */
public final class Attempts {
    /** Retries that a gate can make with no success between them. A success earns half of one. */
    static final double BUDGET = 100;

    private static final long FIRST_PAUSE = Nanos.SECOND / 10;

    /** A longer {@code Retry-After} ends the tries. */
    private static final long LONGEST_PAUSE = 3 * Nanos.SECOND;

    /** Pauses grow fast, so that the second try covers a dead connection and the third a blip. */
    private static final double GROWTH = 8;

    private static final int MOST_VISITED = 8;

    private final @Nullable Operation<?> operation;
    private final @Nullable Attempts outer;
    private volatile int tries = 1;
    private long deadline = Nanos.NEVER;
    private volatile boolean stopped;

    /** A call inside the present try has made retries, so this one makes none, or they would multiply. */
    private volatile boolean retriedInside;

    /** The replicas that its tries have gone to, the latest first. */
    private volatile List<String> visited = List.of();

    Attempts(@Nullable Operation<?> operation, @Nullable Attempts outer) {
        this.operation = operation;
        this.outer = outer;
    }

    /** Returns null unless the operation is safe to repeat. It is inside {@code named}, or else whatever this thread is running. */
    public static @Nullable Attempts of(Operation<?> operation, @Nullable Attempts named) {
        if (!operation.isIdempotent()) {
            return null;
        }
        Attempts outer = current();
        return new Attempts(operation, outer != null ? outer : named);
    }

    /** Returns the tries of the innermost call on this thread that makes any. */
    public static @Nullable Attempts current() {
        for (Call call = Call.current(); call != null; call = call.beneath) {
            if (call.attempts != null) {
                return call.attempts;
            }
        }
        return null;
    }

    /** Returns whether a call that this thread is inside would be retried, so that a client's own retries would multiply. */
    public static boolean areMade() {
        for (Call call = Call.current(); call != null; call = call.beneath) {
            Settings settings = call.gate.service.settings;
            if (call.attempts != null
                    && settings.enforces()
                    && settings.config().maxAttempts() > 1) {
                return true;
            }
        }
        return false;
    }

    /** Returns how long a try that starts now may take. The gate calls this under its lock. */
    long timeFor(Call call, long now) {
        Settings settings = call.gate.lifecycle.settings;
        deadline = Math.min(deadline, Nanos.after(now, settings.timeout()));
        long left = deadline == Nanos.NEVER ? Nanos.NEVER : Math.max(1, deadline - now);
        call.endsEarly = settings.attemptTimeout() < left
                && call.phase != null
                && hasTries(call)
                && call.gate.counting.canAffordRetry();
        call.timeout = call.endsEarly ? settings.attemptTimeout() : settings.timeout();
        return call.endsEarly ? settings.attemptTimeout() : left;
    }

    boolean hasTries(Call call) {
        Settings settings = call.gate.service.settings;
        return tries < settings.config().maxAttempts()
                && settings.enforces()
                && mayGoOn()
                && !retriedInside
                && (call.work == null || !call.work.isRepeat());
    }

    private boolean mayGoOn() {
        return !stopped && (operation == null || operation.canRunAgain());
    }

    private long ownPause(boolean manual) {
        double share = manual ? 1 : ThreadLocalRandom.current().nextDouble(0.5, 1);
        return (long) (share * Math.min(LONGEST_PAUSE, FIRST_PAUSE * Math.pow(GROWTH, tries - 1)));
    }

    /** Counts a failed try of background work, and returns the pause. Under a manual ticker that is just enough not to spin. */
    @SuppressWarnings("NonAtomicVolatileUpdate") // Tries follow one another.
    long pauseBeforeRepeat(boolean manual) {
        long pause = manual ? FIRST_PAUSE / 10 : ownPause(false);
        tries++;
        return pause;
    }

    int tries() {
        return tries;
    }

    /** Returns the pause that should follow a try, or -1 for no retry. */
    long pauseAfter(Call call, Outcome outcome) {
        Service service = call.gate.service;
        if (!outcome.isFailure() || !hasTries(call)) {
            return -1;
        }
        long pause = Math.max(ownPause(service.clock.isManual()), Nanos.of(outcome.retryAfter()));
        // The next try gets at least as long as the pause.
        return pause <= LONGEST_PAUSE && 2 * pause <= deadline - service.clock.now() ? pause : -1;
    }

    /** Returns whether another try is to follow one that has ended. A driver asks this on the thread where it learnt of the end. */
    public boolean goOnAfter(Call ended, @Nullable Throwable thrown, @Nullable Object context) {
        if (ended.willRetry() && Host.current.mustRollBack(thrown, context)) {
            stop(ended);
            return false;
        }
        return ended.willRetry();
    }

    /** Returns whether this thread is in a blocking call of this method that may be tried again if it ends in this exception. */
    public static boolean mayFollow(Method method, Throwable thrown) {
        for (Call call = Call.current(); call != null; call = call.beneath) {
            Attempts tries = call.attempts;
            if (tries != null && tries.operation != null && tries.operation.calls(method)) {
                Service service = call.gate.service;
                Judgement judged =
                        service.classification.judge(new Ending.Threw(thrown), service.config(), Call.Style.BLOCKING);
                return call.style == Call.Style.BLOCKING && judged.outcome().isFailure() && tries.hasTries(call);
            }
        }
        return false;
    }

    /** Pauses on this thread, and returns the next try, or null if there is none. */
    @Nullable
    Call sleepAndRetry(Call failed) {
        try {
            // Under a manual ticker nobody else would move the time.
            TimeUnit.NANOSECONDS.sleep(failed.gate.service.clock.isManual() ? 0 : failed.pause);
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
        }
        if (Thread.currentThread().isInterrupted()) {
            stopped = true;
        }
        return next(failed, null);
    }

    /** Runs the step after the pause, on a thread of the breaker's. */
    public void afterPause(Call failed, Runnable step) {
        Clock clock = failed.gate.service.clock;
        if (failed.pause > 0) {
            clock.scheduler.at(clock.scheduler.now() + failed.pause, () -> clock.callBack(step));
        } else {
            clock.callBack(step);
        }
    }

    /** Returns the next try, which has been let in, or null if the failed one was the last after all. */
    @SuppressWarnings("NonAtomicVolatileUpdate") // Tries follow one another.
    public @Nullable Call next(Call failed, @Nullable Object trace) {
        Gate gate = failed.gate;
        tries++;
        Call next = !mayGoOn() || gate.service.clock.now() >= deadline ? null : gate.retry(failed);
        if (next == null) {
            stop(failed);
            return null;
        }
        for (Attempts each = outer; each != null; each = each.outer) {
            each.retriedInside = true;
        }
        Fallbacks.markRetry(gate, trace, tries - 1);
        return next;
    }

    /** Makes no more tries. If one was waiting for the next, it is counted as the call's outcome. */
    public void stop(Call latest) {
        stopped = true;
        latest.gate.countAsLast(latest);
    }

    boolean isRetry() {
        return tries > 1;
    }

    void visit(String replica) {
        visited = Stream.concat(Stream.of(replica), visited.stream())
                .limit(MOST_VISITED)
                .toList();
        if (outer != null) {
            outer.visit(replica);
        }
    }

    /** Returns the replicas to which a retry should not go, be it this call's or an outer one's. */
    List<String> toAvoid() {
        List<String> outers = outer == null ? List.of() : outer.toAvoid();
        return outers.isEmpty() && isRetry() ? visited : outers;
    }

    static void close(@Nullable Object value) {
        try {
            if (value instanceof AutoCloseable open) {
                open.close();
            }
        } catch (Exception broken) {
            Log.LOG.log(System.Logger.Level.DEBUG, "The result of a failed try could not be closed", broken);
        }
    }
}
