package dev.circuitbreaker.core;

import dev.circuitbreaker.core.rules.Classification;
import dev.circuitbreaker.core.state.Admission;
import dev.circuitbreaker.core.state.Nesting;
import dev.circuitbreaker.core.state.StateMachine;
import dev.circuitbreaker.core.timer.Interruption;
import dev.circuitbreaker.core.timer.Timer;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReferenceFieldUpdater;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Permission to make one call, from {@link CircuitBreaker#acquire()}. Report its result exactly once, from any thread.
 *
 * <pre>{@code
 * Permit permit = breaker.acquire();
 * try {
 *     permit.returned(client.charge(order));
 * } catch (IOException e) {
 *     permit.threw(e);
 * } finally {
 *     permit.ignore(); // only the first report counts
 * }
 * }</pre>
 *
 * <p>{@link #returned} and {@link #threw} leave the verdict to the breaker's settings. {@link #success}, {@link #failure}
 * and {@link #ignore} give your own.
 *
 * <p>You run the call, so the breaker's call timeout does not apply to it.
 */
public final class Permit {
    private static final AtomicReferenceFieldUpdater<Permit, Object> PENDING =
            AtomicReferenceFieldUpdater.newUpdater(Permit.class, Object.class, "pending");

    private final StateMachine machine;
    private final long start;
    /** The {@link Admission}, or after a stream's first item or a timeout a {@link Rest}. The first report takes it. */
    private volatile @Nullable Object pending;

    private volatile Timer.@Nullable Alarm alarm;
    private volatile boolean timedOut;
    private boolean stays;

    Permit(StateMachine machine, Admission admission, long start) {
        this.machine = machine;
        this.start = start;
        // An ordered store: a volatile one would cost a fence on every call.
        PENDING.lazySet(this, admission);
    }

    /** Counts a success. */
    public void success() {
        report(Outcome.SUCCESS, null);
    }

    /**
     * Counts a failure, whatever the exception lists say.
     *
     * @param cause what went wrong; only its class is kept
     */
    public void failure(Throwable cause) {
        report(Outcome.FAILURE, cause);
    }

    /** Counts neither a success nor a failure, as for a call that was cancelled. */
    public void ignore() {
        report(Outcome.IGNORED, null);
    }

    /**
     * Counts a call that returned, as {@code execute} would.
     *
     * @param result what it returned
     */
    public void returned(@Nullable Object result) {
        returned(result, Fallbacks.none(), this);
    }

    /**
     * Counts a call that threw, as {@code execute} would.
     *
     * @param thrown what it threw
     * @return whether a catch-all fallback should answer: true for a failure and for another breaker's refusal
     */
    public boolean threw(Throwable thrown) {
        return threw(thrown, Fallbacks.none(), this).needsFallback();
    }

    <C> void returned(@Nullable Object result, CallHandler<C, ?> handler, C context) {
        Object evidence = CallSteps.evidence(handler, context, result);
        Outcome outcome = evidence == result ? machine.classify(result) : CallSteps.outcomeOf(machine, evidence);
        report(outcome, evidence);
        handler.judged(context, timedOut ? Outcome.FAILURE : outcome);
    }

    <C> CallHandler.Cause threw(Throwable thrown, CallHandler<C, ?> handler, C context) {
        Object evidence = CallSteps.evidence(handler, context, thrown);
        Outcome outcome = CallSteps.outcomeOf(machine, evidence);
        report(outcome, evidence instanceof Outcome ? thrown : evidence);
        if (timedOut && thrown instanceof CallTimeoutException) {
            return CallHandler.Cause.TIMED_OUT;
        }
        if (outcome.isFailure()) {
            return CallHandler.Cause.FAILED;
        }
        if (Classification.isRefusal(thrown)) {
            return CallHandler.Cause.REFUSED_INSIDE;
        }
        return outcome == Outcome.IGNORED ? CallHandler.Cause.IGNORED : CallHandler.Cause.ANSWERED;
    }

    /**
     * Runs part of the call on this thread, and reports nothing. Calls that it makes through the same breaker share this
     * permit's slot, where they might otherwise be refused for lack of one.
     */
    <T extends @Nullable Object, X extends Throwable> T call(CircuitBreaker.Call<T, X> operation) throws X {
        Admission admission = withSlot();
        return admission == null
                ? operation.call()
                : CallSteps.sharingSlot(slots -> pending != null && admission.hasSlotOf(slots), operation);
    }

    /**
     * Lets later calls on this thread share this permit's slot, as within {@link #call}, until its end is reported. This
     * is for a call that has no block of code to itself, such as the use of a connection.
     */
    void shareWithThread() {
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
    <T extends @Nullable Object, X extends Throwable> T callInTime(CircuitBreaker.Call<T, X> operation) throws X {
        long limit = machine.timeoutNanos();
        if (limit == 0) {
            return call(operation);
        }
        Interruption interruption = Interruption.begin();
        Timer.Alarm own = machine.group.timer.set(limit, () -> {
            interruption.deliver(() -> timeOut(limit));
            if (machine.hasEventsWaiting()) {
                machine.group.timer.execute(machine::announce);
            }
        });
        T result;
        try {
            result = call(operation);
        } catch (Throwable thrown) {
            alarm = own;
            if (interruption.finish(!own.cancel()) && !(thrown instanceof Error)) {
                throw timeout(limit, thrown);
            }
            throw thrown;
        }
        interruption.finish(!own.cancel());
        return result;
    }

    /**
     * Starts the call timeout, if there is one, before a call that does not block. If nothing is reported in time, that counts
     * as the call's failure, and {@code end} runs on another thread, though never in observe mode.
     */
    void onTimeout(Consumer<CallTimeoutException> end) {
        long limit = machine.timeoutNanos();
        if (limit != 0) {
            Timer timer = machine.group.timer;
            alarm = timer.set(
                    limit,
                    () -> timer.execute(() -> {
                        if (timeOut(limit)) {
                            end.accept(timeout(limit, null));
                        }
                        machine.announce();
                    }));
        }
    }

    /**
     * Says that a stream has delivered its first item. That ends its timing, and is a probe's success. Report the
     * stream's end afterwards, as usual.
     */
    public void responded() {
        cancelAlarm();
        countEarly(first -> machine.responded(first, start));
    }

    /** Counts the failure, unless the call has been counted, and returns whether to end the call. */
    private boolean timeOut(long limit) {
        return countEarly(first -> {
                    timedOut = machine.enforces();
                    return machine.timedOut(first, start, timeout(limit, null));
                })
                && timedOut;
    }

    boolean hasTimedOut() {
        return timedOut;
    }

    CallTimeoutException timeout(long limit, @Nullable Throwable cause) {
        return new CallTimeoutException(machine.group.name, Duration.ofNanos(limit), cause);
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

    /** A call that is given up as its own time runs out has hung, whoever's timeout was first. */
    private void report(Outcome outcome, @Nullable Object evidence) {
        Timer.Alarm set = outcome == Outcome.IGNORED && pending instanceof Admission ? alarm : null;
        if (set != null && Classification.isCancellation(evidence) && machine.group.timer.isAllButDue(set)) {
            finish(Outcome.FAILURE, timeout(machine.timeoutNanos(), null));
        } else {
            finish(outcome, evidence);
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // Counting does not throw.
    private void finish(Outcome outcome, @Nullable Object evidence) {
        cancelAlarm();
        Object taken = PENDING.getAndSet(this, null);
        if (stays) {
            Nesting.forgetEnded();
        }
        if (taken instanceof Admission admission) {
            machine.end(admission, start, outcome, evidence);
        } else if (taken instanceof Rest rest) {
            rest.admission.thenAccept(admission -> machine.end(admission, start, outcome, evidence));
        }
    }

    /** Stands in from before the early step is counted, so that a report from another thread waits its turn, unblocked. */
    private record Rest(CompletableFuture<Admission> admission) {}
}
