package dev.circuitbreaker.core;

import dev.circuitbreaker.core.CallHandler.Cause;
import dev.circuitbreaker.core.rules.Classification;
import dev.circuitbreaker.core.state.Admission;
import dev.circuitbreaker.core.state.Nesting;
import dev.circuitbreaker.core.state.StateMachine;
import dev.circuitbreaker.core.timer.Timer;
import dev.circuitbreaker.core.util.Clock;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReferenceFieldUpdater;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Internal. A call that has been admitted. It times the call, and takes the first report of its end, from any thread. */
public final class RunningCall {
    private static final AtomicReferenceFieldUpdater<RunningCall, Object> PENDING =
            AtomicReferenceFieldUpdater.newUpdater(RunningCall.class, Object.class, "pending");

    final StateMachine machine;
    private final @Nullable BackgroundRun run;
    private CallKind kind;
    private final long start;
    private boolean countedInFlight;

    /** The {@link Admission}, or after a stream's first item or a timeout a {@link Rest}. The first report takes it. */
    private volatile @Nullable Object pending;

    private volatile Timer.@Nullable Alarm alarm;
    /** When its time is up, by the timer, if it is timed and has not returned in time. */
    private volatile long dueAt = Clock.NEVER;

    private volatile boolean timedOut;
    private boolean stays;

    RunningCall(StateMachine machine, CallKind kind, Admission admission, long start, @Nullable BackgroundRun run) {
        this.machine = machine;
        this.run = run;
        this.kind = kind;
        this.start = start;

        // An ordered store: a volatile one would cost a fence on every call.
        PENDING.lazySet(this, admission);
    }

    /** Starts a call, or throws its refusal. A blocking call may wait here. */
    public static RunningCall start(CircuitBreaker breaker, CallKind kind) {
        return Entrance.enter(breaker.machine(), kind);
    }

    /** Does the same for a non-blocking call that may wait, or returns null if this one may not. Cancel the future to leave. */
    public static @Nullable CompletableFuture<RunningCall> startLater(CircuitBreaker breaker) {
        return Entrance.mayWait(breaker.machine()) ? Entrance.enterLater(breaker.machine()) : null;
    }

    /** Counts it among the calls in flight until it ends. */
    RunningCall inFlight() {
        countedInFlight = machine.countsInFlight();
        if (countedInFlight) {
            machine.group.totals.inFlight.increment();
        }
        return this;
    }

    /** Hands a permit that was waited for to the call that uses it. */
    RunningCall as(CallKind taker) {
        kind = taker;
        return this;
    }

    /** Counts the call as the breaker's settings judge its ending, and returns how. */
    public Outcome end(Ending ending) {
        Outcome outcome = machine.classify(ending, kind);
        report(outcome, ending, ending instanceof Ending.Threw threw ? threw.thrown() : null);
        return outcome;
    }

    /** Counts a failure, whatever the settings say. */
    public void fail(Throwable cause) {
        report(Outcome.FAILURE, new Ending.Threw(cause), cause);
    }

    /** Counts a call that returned, as its handler sees that. */
    public <C> void returned(@Nullable Object result, CallHandler<C, ?> handler, C context) {
        Ending seen = CallSteps.endingOf(handler, context, result);
        Ending ending = seen != null ? seen : new Ending.Returned(result);
        Outcome outcome = machine.classify(ending, kind);
        report(outcome, ending, null);
        handler.judged(context, timedOut ? Outcome.FAILURE : outcome);
    }

    /** Counts a call that threw, as its handler sees that, and returns how it counted. */
    public <C> Cause threw(Throwable thrown, CallHandler<C, ?> handler, C context) {
        return threw(thrown, kind, handler, context);
    }

    /** {@code where} is blocking for the part of a future's call that runs on its caller's thread. */
    <C> Cause threw(Throwable thrown, CallKind where, CallHandler<C, ?> handler, C context) {
        Ending ending = CallSteps.endingOfThrown(handler, context, thrown);
        Outcome outcome = machine.classify(ending, where);
        report(outcome, ending, thrown);
        if (timedOut && thrown instanceof CallTimeoutException) {
            return Cause.TIMED_OUT;
        }
        if (outcome.isFailure()) {
            return Cause.FAILED;
        }
        if (Classification.isRefusal(thrown)) {
            return Cause.REFUSED_INSIDE;
        }
        return outcome == Outcome.IGNORED ? Cause.IGNORED : Cause.ANSWERED;
    }

    /** Says that a stream has delivered its first item. That ends its timing, and is a probe's success. */
    public void responded() {
        cancelAlarm();
        countEarly(first -> machine.responded(first, start));
    }

    /** Runs part of the call on this thread. Calls that it makes through the same breaker share its slot. */
    public <T extends @Nullable Object, X extends Throwable> T call(CircuitBreaker.Call<T, X> operation) throws X {
        Admission admission = withSlot();
        return admission == null
                ? operation.call()
                : CallSteps.sharingSlot(
                        slots -> pending != null && admission.hasSlotOf(slots), operation, CircuitBreaker.Call::call);
    }

    /** Lets later calls on this thread share its slot until it ends. This is for a call with no block of code to itself. */
    public void shareWithThread() {
        Admission admission = withSlot();
        if (admission != null) {
            stays = true;
            Nesting.stay(new Nesting.Outer() {
                @Override
                public boolean hasSlotOf(Object slots) {
                    return !isOver() && admission.hasSlotOf(slots);
                }

                @Override
                public boolean isOver() {
                    return pending == null;
                }
            });
        }
    }

    private @Nullable Admission withSlot() {
        Object held = pending;
        Object current = held instanceof Rest rest ? rest.admission.getNow(null) : held;
        return current instanceof Admission admission && admission.holdsSlot() ? admission : null;
    }

    /**
     * Runs part of the call as {@link #call} does, and interrupts it at the call timeout. That counts as the call's failure at
     * once, and its end is still reported, which gives back its slot. A late result is returned, and a late exception becomes
     * the cause of a {@link CallTimeoutException}.
     */
    public <T extends @Nullable Object, X extends Throwable> T callInTime(CircuitBreaker.Call<T, X> operation)
            throws X {
        long limit = machine.timeoutNanos();
        if (limit == 0) {
            return call(operation);
        }
        Interruption interruption = Interruption.begin(limit, machine, Admission.UNCOUNTED, start, this);
        long due = interruption.dueAt();
        T result;
        try {
            result = call(operation);
        } catch (Throwable thrown) {
            interruption.finish();
            if (threwBy(due, thrown)) {
                throw timeout(thrown);
            }
            throw thrown;
        }
        if (kind == CallKind.NON_BLOCKING) {
            dueAt = due;
        }
        interruption.finish();
        return result;
    }

    /** Takes an exception from a part that had until {@code due}. Returns whether the caller is to get a timeout instead. */
    boolean threwBy(long due, Throwable thrown) {
        dueAt = due;
        return timedOut && !(thrown instanceof Error);
    }

    /**
     * Times a call that does not block, for what {@link #callInTime} has left of the call timeout. If nothing is reported in
     * time, that counts as the call's failure, and {@code end} runs on another thread, though never in observe mode.
     */
    public void onTimeout(Consumer<CallTimeoutException> end) {
        long limit = machine.timeoutNanos();
        if (limit != 0 && pending != null) {
            if (dueAt == Clock.NEVER) {
                dueAt = Clock.after(machine.group.timer.now(), limit);
            }
            alarm = machine.group.timer.setAt(
                    dueAt,
                    () -> machine.group.callbacks().execute(() -> {
                        if (timeOut()) {
                            end.accept(timeout(null));
                        }
                        machine.announce();
                    }));
        }
    }

    /** Counts the failure, unless the call has been counted, and returns whether to end the call. */
    boolean timeOut() {
        return countEarly(first -> {
                    timedOut = machine.enforces();
                    if (run != null && timedOut) {
                        run.onTrouble(machine, timeout(null), Outcome.FAILURE);
                    }
                    return machine.timedOut(first, start, new Ending.Threw(timeout(null)));
                })
                && timedOut;
    }

    boolean hasTimedOut() {
        return timedOut;
    }

    CallTimeoutException timeout(@Nullable Throwable cause) {
        return new CallTimeoutException(machine.group.name, Duration.ofNanos(machine.timeoutNanos()), cause);
    }

    /** Takes one step before the call's end, if it is the first. The step gives the admission for the end. */
    private boolean countEarly(UnaryOperator<Admission> step) {
        if (pending instanceof Admission first) {
            Rest rest = new Rest(new CompletableFuture<>());
            return PENDING.compareAndSet(this, first, rest) && rest.admission.complete(step.apply(first));
        }
        return false;
    }

    private void cancelAlarm() {
        Timer.Alarm set = alarm;
        if (set != null) {
            set.cancel();
        }
    }

    /** {@code thrown} is what the call's own caller gets, if anything. */
    void report(Outcome outcome, Ending ending, @Nullable Throwable thrown) {
        if (run != null && pending != null && tellRun(run, outcome, thrown)) {
            finish(Outcome.IGNORED, Ending.Known.UNRELATED);
            return;
        }
        // A call that is given up as its own time runs out has hung, whoever's timeout was first.
        if (outcome == Outcome.IGNORED
                && pending instanceof Admission
                && Classification.isCancellation(ending)
                && isAllButDue()) {
            finish(Outcome.FAILURE, new Ending.Threw(timeout(null)));
        } else {
            finish(outcome, ending);
        }
    }

    /** A call nested in another with the same timeout starts a moment after it, and so is cancelled a moment before its own. */
    private boolean isAllButDue() {
        Timer timer = machine.group.timer;
        return dueAt != Clock.NEVER && dueAt - timer.now() <= timer.moment(machine.timeoutNanos());
    }

    /** Returns whether the call is only to slow background work down. A quota that it has used up must not open the breaker. */
    private boolean tellRun(BackgroundRun its, Outcome outcome, @Nullable Throwable thrown) {
        if (outcome.isFailure() || (timedOut && thrown != null)) {
            its.onTrouble(machine, thrown, outcome.isFailure() ? outcome : Outcome.FAILURE);
        } else {
            its.onSuccess();
        }
        return outcome.asksToSlowDown() && machine.queue().slowsDown(outcome);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // Counting does not throw.
    private void finish(Outcome outcome, Ending ending) {
        cancelAlarm();
        Object taken = PENDING.getAndSet(this, null);
        if (countedInFlight && taken != null) {
            machine.group.totals.inFlight.decrement();
        }
        if (stays) {
            Nesting.forgetEnded();
        }
        if (taken instanceof Admission admission) {
            machine.end(admission, start, outcome, ending);
        } else if (taken instanceof Rest rest) {
            rest.admission.thenAccept(admission -> machine.end(admission, start, outcome, ending));
        }
    }

    /** Stands in from before the early step is counted, so that a report from another thread waits its turn, unblocked. */
    private record Rest(CompletableFuture<Admission> admission) {}
}
