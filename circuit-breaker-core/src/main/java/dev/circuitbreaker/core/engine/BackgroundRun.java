package dev.circuitbreaker.core.engine;

import static java.util.Objects.requireNonNull;

import dev.circuitbreaker.core.CircuitBreakerException;
import dev.circuitbreaker.core.Outcome;
import dev.circuitbreaker.core.engine.Troubles.Trouble;
import dev.circuitbreaker.core.rules.Policy;
import dev.circuitbreaker.core.util.Causes;
import dev.circuitbreaker.core.util.Log;
import dev.circuitbreaker.core.util.Nanos;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * One item of work that can wait, with all its tries. After a try that a dependency has spoilt, it pauses, and waits until that
 * dependency's breaker would let a call in. Who makes the next try depends on where it runs:
 *
 * <ul>
 *   <li>Usually this does, in place.
 *   <li>In a broker's transaction, it throws once it has waited, and the broker delivers the item again.
 *   <li>In any other transaction that began outside it, it throws at once.
 *   <li>If it {@code handsBack}, it throws at once, and its owner calls {@link #run} again, which does a little of the waiting each time.
 * </ul>
 */
public final class BackgroundRun {
    /** Tries of an item that gets errors while other calls succeed. */
    private static final int TRIES = 5;

    /** The longest that a thread is kept from polling its broker, unless its item is half done. */
    private static final long BRIEFLY = Nanos.SECOND;

    /** The longest wait for a slot that holds a transaction, or an item that is half done. It also ends deadlocks. */
    private static final long FOR_A_SLOT = 30 * Nanos.SECOND;

    /** A broker counts deliveries, so the pauses between them double from this, and ten of them last four minutes. */
    private static final long FIRST_REDELIVERY = Nanos.SECOND / 2;

    /** An item that has not come back for this long has gone to another consumer. */
    private static final long FORGOTTEN = 10 * Nanos.SECOND;

    /** How often a wait asks whether it is to stop. */
    static final long LOOK_EVERY = Nanos.SECOND / 10;

    final Work work;
    final Attempts attempts = new Attempts(null, null);
    final @Nullable BooleanSupplier ownerStopped;
    private final boolean handsBack;
    private final Troubles troubles = new Troubles();

    private volatile @Nullable BackgroundRun outer;
    private boolean beganInTransaction;
    private boolean inBrokersTransaction;
    private boolean mayRepeat;
    private volatile boolean hasCalled;
    private boolean hasCommitted;
    private boolean failedAfterCommit;
    private @Nullable Throwable committedDespite;

    /** That of the first breaker that it calls, so that a test's ticker drives the deadline. */
    private volatile @Nullable Scheduler scheduler;

    private long began = System.nanoTime();
    private volatile long deadline;

    /** What spoilt the latest try. */
    private @Nullable Trouble trouble;

    private long pauseEnds;
    private long recoveries = -1;
    private int errorsBesideSuccesses = 1;

    /** It has had all the tries that an item gets for errors. */
    private boolean spent;

    // Other threads read these, to report the work that is held up.
    private volatile @Nullable Service heldUpBy;
    volatile @Nullable Waiter waiter;
    private volatile boolean running;
    private volatile long leftAt;

    public BackgroundRun(Work work, @Nullable BooleanSupplier ownerStopped, boolean handsBack) {
        this.work = work;
        this.ownerStopped = ownerStopped;
        this.handsBack = handsBack;
    }

    public <T extends @Nullable Object> T run(Body<T> body) {
        outer = (BackgroundRun) CallerThread.state()[CallerThread.WORK];
        boolean inOpenTransaction = Host.current.hasOpenTransaction();
        beganInTransaction = Host.current.holdsTransaction();
        inBrokersTransaction = inOpenTransaction && !beganInTransaction;
        mayRepeat = work.repeats
                && !handsBack
                && (!inOpenTransaction || inBrokersTransaction)
                && !Host.current.isEventLoop();
        running = true;
        try (CallerThread.Scope scope = CallerThread.with(CallerThread.WORK, this)) {
            if (handsBack) {
                resume();
            } else {
                restartTime();
            }
            return tryUntilDone(body);
        } finally {
            leftAt = System.nanoTime();
            running = false;
        }
    }

    private <T extends @Nullable Object> T tryUntilDone(Body<T> body) {
        while (true) {
            T result;
            hasCalled = false;
            hasCommitted = false;
            failedAfterCommit = false;
            committedDespite = null;
            troubles.clear();
            try {
                result = body.call();
            } catch (Throwable thrown) {
                Trouble found = troubles.behind(thrown);
                boolean committed = failedAfterCommit || Causes.any(thrown, cause -> cause == committedDespite);
                if (triesAgain(unlessCommitted(found, committed))) {
                    continue;
                }
                throw BlockingCall.rethrow(thrown);
            }
            Throwable failure = mayRepeat ? failureOf(result) : null;
            Trouble found = failure != null ? troubles.behind(failure) : troubles.behindResult(result);
            if (!triesAgain(unlessCommitted(found, hasCommitted))) {
                return result;
            }
            Attempts.close(result);
        }
    }

    /** Another try would commit the same changes again. */
    private @Nullable Trouble unlessCommitted(@Nullable Trouble found, boolean committed) {
        if (found != null && committed && work.repeats) {
            work.warn(
                    "Work that repeats has failed, and is not run again, since its transaction has committed. Fail before the commit, with an exception that rolls it back.");
        }
        return committed ? null : found;
    }

    // What a transaction on this thread asks and tells

    /** Returns the innermost work on this thread, if it or one around it is safe to repeat. */
    public static @Nullable BackgroundRun repeating() {
        return CallerThread.state()[CallerThread.WORK] instanceof BackgroundRun run && run.isSafeToRepeat()
                ? run
                : null;
    }

    /** Returns whether the work would be run again if it ended in this exception. */
    public boolean isRepeatedFor(Throwable thrown) {
        return work.repeats && (mayRepeat || handsBack) && troubles.behind(thrown) != null;
    }

    /** Says that a transaction commits, perhaps in spite of an exception. */
    public void onCommit(@Nullable Throwable despite) {
        for (BackgroundRun each = this; each != null; each = each.outer) {
            each.hasCommitted = true;
            each.committedDespite = despite != null ? despite : each.committedDespite;
        }
    }

    /** Says that a callback has thrown after a commit, and that its exception is on its way out. */
    public void onFailureAfterCommit() {
        for (BackgroundRun each = this; each != null; each = each.outer) {
            each.failedAfterCommit = true;
        }
    }

    /** Waits for a future, since the next try needs this thread and all that is bound to it. */
    private @Nullable Throwable failureOf(@Nullable Object result) {
        try {
            if (result instanceof Future<?> future) {
                future.get(work.nanos, TimeUnit.NANOSECONDS);
            }
        } catch (ExecutionException failed) {
            return failed;
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
        } catch (TimeoutException | CancellationException noFailure) {
            // Its caller gets it as it is.
        }
        return null;
    }

    /** Takes what spoilt a try, if anything did, and returns true once it is time for the next on this thread. */
    private boolean triesAgain(@Nullable Trouble found) {
        trouble = found;
        if (found == null) {
            finish();
            return false;
        }
        Gate gate = found.gate();
        if (gate != null) {
            waitNanos(gate.service.clock.scheduler);
        }
        long left = timeLeft();
        if (found.isError() && (left == 0 || (gate != null && failsBesideSuccesses(gate)))) {
            for (BackgroundRun each = this; each != null; each = each.outer) {
                each.spent = true;
            }
        }
        long asked = gate == null ? 0 : Policy.askedWait(found.outcome(), gate.service.config());
        long pause = attempts.pauseBeforeRepeat(gate != null && gate.service.clock.isManual());
        if (inBrokersTransaction && !handsBack) {
            pause = FIRST_REDELIVERY << Math.min(attempts.tries() - 2, 20);
        }
        pauseEnds = System.nanoTime() + Math.max(asked, Math.min(pause, left));
        boolean wanted = !(found.isError() && spent) && (handsBack || (mayRepeat && left > 0 && asked <= left));
        if (wanted && gate != null) {
            reportHeldUp(gate, found);
        }
        boolean ready = wanted && !handsBack && pause(Nanos.NEVER) && refusalAfterWait() == null;

        return ready && !inBrokersTransaction;
    }

    private boolean failsBesideSuccesses(Gate gate) {
        long before = recoveries;
        recoveries = gate.counting.recoveries;
        return before >= 0 && recoveries != before && ++errorsBesideSuccesses >= TRIES;
    }

    /** Does a little of the waiting for an item that has come back, and throws if that has not been enough. */
    private void resume() {
        Trouble last = trouble;
        if (last == null || last.thrown() == null) {
            return;
        }
        if (!pause(BRIEFLY)) {
            throw BlockingCall.rethrow(last.thrown());
        }
        CircuitBreakerException refusal = refusalAfterWait();
        // When its time is up, work that does not repeat is refused as usual, so that a fallback can answer.
        if (refusal != null && (work.repeats || timeLeft() > 0)) {
            trouble = new Trouble(last.gate(), refusal, Outcome.IGNORED);
            throw refusal;
        }
    }

    /**
     * Returns whether the item that has ended in this exception should be delivered again, with no delivery counted. {@code
     * forEver} says that the item would otherwise be dropped, so that no outage is too long.
     */
    public boolean wantsItemBack(Throwable thrown, boolean forEver) {
        Trouble last = trouble;
        if (last == null || !Causes.any(thrown, cause -> cause == last.thrown())) {
            return false;
        }
        boolean inTime =
                handsBack && timeLeft() > 0 && (work.repeats || !last.outcome().isFailure());
        boolean wanted = last.isError()
                ? work.repeats && !spent && (handsBack || isStopped())
                : inTime || forEver || isStopped();
        if (timeLeft() == 0 && !last.isError()) {
            restartTime();
        }
        if (!wanted) {
            finish();
        } else if (!handsBack) {
            pause(BRIEFLY);
        }
        return wanted;
    }

    /** Returns whether the pause is over, as against cut short. */
    private boolean pause(long longest) {
        long from = System.nanoTime();
        try {
            for (long now = from; !isStopped(); now = System.nanoTime()) {
                if (now - pauseEnds >= 0 || now - from >= longest) {
                    return now - pauseEnds >= 0 && !Thread.currentThread().isInterrupted();
                }
                TimeUnit.NANOSECONDS.sleep(Math.min(LOOK_EVERY, pauseEnds - now));
            }
            TimeUnit.NANOSECONDS.sleep(Shutdown.GRACE);
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
        }
        return false;
    }

    /** Waits until the breaker that was in trouble would let a call in, and returns its refusal if it has not. */
    private @Nullable CircuitBreakerException refusalAfterWait() {
        Gate gate = requireNonNull(trouble).gate();
        Call call = gate == null
                ? null
                : new Waiter(new Call(gate, Call.Style.PERMIT, null, this), Waiter.Way.BETWEEN_TRIES).join();
        return call == null || call.refusal == null ? null : call.gate.exception(call.refusal);
    }

    private boolean isStopped() {
        return work.shutdown.hasBegun() || (ownerStopped != null && ownerStopped.getAsBoolean());
    }

    // What its calls ask

    /** Returns how long a call that comes now may wait. In the first try each has the whole time. */
    long waitNanos(Scheduler calls) {
        if (scheduler == null) {
            deadline = Nanos.after(calls.now(), timeLeft());
            scheduler = calls;
        }
        return attempts.isRetry() ? timeLeft() : work.nanos;
    }

    /** Returns how much of that a call may wait between tries, or else for a slot where it does not wait for an open breaker. */
    long longestWait(boolean betweenTries) {
        return handsBack && (betweenTries || !hasCalled) ? BRIEFLY : betweenTries ? Nanos.NEVER : FOR_A_SLOT;
    }

    long timeLeft() {
        Scheduler own = scheduler;
        return Math.max(0, own == null ? work.nanos - (System.nanoTime() - began) : deadline - own.now());
    }

    private void restartTime() {
        began = System.nanoTime();
        scheduler = null;
    }

    /** Returns whether an open breaker's refusal is to leave the work, which then waits outside. */
    boolean unwinds(boolean inTransaction) {
        BackgroundRun around = outer;
        return (handsBack && (work.repeats || (!hasCalled && timeLeft() > 0)))
                || (mayRepeat && inTransaction && !beganInTransaction)
                || (around != null && inTransaction && around.unwinds(true));
    }

    boolean beganInTransaction() {
        return beganInTransaction;
    }

    boolean isSafeToRepeat() {
        BackgroundRun around = outer;
        return work.repeats || (around != null && around.isSafeToRepeat());
    }

    boolean isRepeat() {
        BackgroundRun around = outer;
        return attempts.isRetry() || (around != null && around.isRepeat());
    }

    /** Takes the end or the refusal of one of its calls, perhaps on another thread. */
    void onEnd(Gate gate, Outcome outcome, @Nullable Throwable thrown, @Nullable Object value, boolean wasMade) {
        for (BackgroundRun each = this; each != null; each = each.outer) {
            if (wasMade) {
                each.hasCalled = true;
            }
            if (thrown != null || outcome.isFailure()) {
                each.troubles.add(new Trouble(gate, thrown, outcome));
                each.troubles.badValue = value;
            }
        }
    }

    // Reporting

    private void reportHeldUp(Gate gate, Trouble found) {
        Service service = gate.service;
        if (heldUpBy != service) {
            stopReporting();
            heldUpBy = service;
            service.heldUp.removeIf(BackgroundRun::isForgotten);
        }
        service.heldUp.add(this);
        if (found.outcome().isFailure() && service.repeatLines.allows(service.clock.now())) {
            Log.LOG.log(
                    System.Logger.Level.WARNING,
                    Log.subject(service.name, gate.key)
                            + " has failed work that will be tried again. For a minute, no more of this is logged",
                    found.thrown());
        }
    }

    boolean isForgotten() {
        return !running && System.nanoTime() - leftAt > FORGOTTEN;
    }

    boolean isWithBroker() {
        return trouble != null && inBrokersTransaction;
    }

    /** Says that the item is done or given up. */
    public void finish() {
        trouble = null;
        stopReporting();
    }

    public void stopReporting() {
        Service service = heldUpBy;
        if (service != null) {
            service.heldUp.remove(this);
            heldUpBy = null;
        }
    }
}
