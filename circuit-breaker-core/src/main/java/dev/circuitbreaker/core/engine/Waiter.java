package dev.circuitbreaker.core.engine;

import dev.circuitbreaker.core.CircuitBreakerException;
import dev.circuitbreaker.core.rules.Refusal;
import dev.circuitbreaker.core.util.Log;
import dev.circuitbreaker.core.util.Nanos;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** One call that may wait for its turn. This is the caller's side: how long it may wait, and how. {@link WaitQueue} decides when. */
final class Waiter {
    enum Way {
        ON_THREAD,
        WITHOUT_THREAD,
        /** It waits on its thread until a call could start, but takes no permit. */
        BETWEEN_TRIES
    }

    final Call call;
    final Way way;
    final long nanos;
    /** When its work can wait no longer, by the scheduler. */
    final long workEnds;

    /** Whether it gives way to other calls, and waits for probes too. */
    final boolean isBackground;

    /** Whether it waits for an open breaker too. */
    final boolean outlastsOutage;

    /** Whether its refusal is to leave the work, which then waits outside its transaction or its listener. */
    private final boolean unwinds;

    private final CompletableFuture<@Nullable Void> answered = new CompletableFuture<>();
    private final Runnable giveUp = this::giveUp;

    // The gate's lock guards these.
    volatile @Nullable Set<Waiter> lane;

    Refusal heldBy = Refusal.PROBING;
    boolean hasQueued;
    private boolean gaveUp;

    Waiter(Call call, Way way) {
        this.call = call;
        this.way = way;
        BackgroundRun work = call.work;
        boolean inTransaction = Host.current.holdsTransaction();
        boolean mustNotBlock = way != Way.WITHOUT_THREAD && Host.current.isEventLoop();
        if (work == null) {
            workEnds = Nanos.NEVER;
            unwinds = false;
            outlastsOutage = false;
            nanos = inTransaction || mustNotBlock ? 0 : call.gate.service.settings.maxWait();
        } else {
            boolean between = way == Way.BETWEEN_TRIES;
            unwinds = !between && work.unwinds(inTransaction);
            outlastsOutage = between || !(unwinds || (inTransaction && !work.beganInTransaction()));
            Service service = call.gate.service;
            long left = work.waitNanos(service.clock.scheduler);
            workEnds = Nanos.after(service.clock.scheduler.now(), left);
            if (work.work.nanos < service.shortestWait) {
                service.shortestWait = work.work.nanos;
            }
            nanos = mustNotBlock ? 0 : outlastsOutage && !between ? left : Math.min(left, work.longestWait(between));
            work.waiter = this;
        }
        // Background work that cannot wait would only lose its call by giving way.
        isBackground = work != null && nanos > 0;
        call.waiter = this;
    }

    boolean isQueued() {
        return lane != null;
    }

    Call join() {
        Gate gate = call.gate;
        gate.arrive(call, gate.service.clock.now());
        gate.runAfterLock();
        if (!hasQueued) {
            settle();
            return call;
        }
        if (call.work != null) {
            call.work.work.shutdown.watch(giveUp);
        }
        if (way != Way.WITHOUT_THREAD) {
            try {
                await(call.work == null ? null : call.work.ownerStopped);
            } catch (InterruptedException | ExecutionException interrupted) {
                Thread.currentThread().interrupt();
                // The answer may be on its way, and then it stands.
                giveUp();
            }
            settle();
        }
        return call;
    }

    private void await(@Nullable BooleanSupplier stopped) throws InterruptedException, ExecutionException {
        while (stopped != null && !answered.isDone()) {
            try {
                answered.get(BackgroundRun.LOOK_EVERY, TimeUnit.NANOSECONDS);
            } catch (TimeoutException notYet) {
                if (stopped.getAsBoolean()) {
                    giveUp();
                }
            }
        }
        answered.get();
    }

    /** A call must not start on the thread that freed its slot, which has another caller's transaction and identity. */
    @SuppressWarnings("FutureReturnValueIgnored") // The drivers' steps do not throw.
    void whenAnswered(Runnable next) {
        if (!hasQueued || way != Way.WITHOUT_THREAD) {
            next.run();
            return;
        }
        answered.thenRunAsync(
                () -> {
                    settle();
                    if (!call.hasEnded()) {
                        next.run();
                    }
                },
                call.gate.service.clock::callBack);
    }

    /** The queue calls this as the call leaves it, for whatever reason. */
    void wake() {
        answered.complete(null);
    }

    private void giveUp() {
        Gate gate = call.gate;
        gate.read(now -> {
            if (isQueued()) {
                gaveUp = true;
                gate.waiters().expire(this, now);
            }
            return now;
        });
    }

    private void settle() {
        if (call.work != null) {
            call.work.work.shutdown.forget(giveUp);
        }
        if (call.refusal != null && !gaveUp && way != Way.BETWEEN_TRIES) {
            call.gate.refuse(call, call.gate.service.clock.now());
        }
    }

    /** Keeps fallbacks from answering a refusal that is no answer, since the work has been stopped or will be tried again. */
    CircuitBreakerException mark(CircuitBreakerException refusal) {
        if (call.work != null && !unwinds && !outlastsOutage && !gaveUp) {
            call.work.work.warn(Log.subject(call.gate.service.name, call.gate.key)
                    + " refused work that can wait, since waiting would hold the work's own transaction open."
                    + " With repeat, the transaction is rolled back and the work waits outside it.");
        }
        return unwinds || gaveUp ? Fallbacks.forbid(refusal) : refusal;
    }
}
