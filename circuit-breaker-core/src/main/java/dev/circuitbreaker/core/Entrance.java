package dev.circuitbreaker.core;

import dev.circuitbreaker.core.state.Admission;
import dev.circuitbreaker.core.state.Exemption;
import dev.circuitbreaker.core.state.Refusal;
import dev.circuitbreaker.core.state.StateMachine;
import dev.circuitbreaker.core.state.WaitQueue;
import dev.circuitbreaker.core.util.Causes;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** The way in for every call that may have to wait. It decides whether and how, and {@link WaitQueue} decides when. */
final class Entrance {
    /** Both ask about the current thread, so they serve every breaker in the JVM. */
    static volatile BooleanSupplier holdsTransaction = () -> false;

    static volatile BooleanSupplier isEventLoop = () -> false;

    private Entrance() {}

    static boolean mayWait(StateMachine machine) {
        return (machine.maxWaitNanos() != 0 || BackgroundRun.current() != null) && !Exemption.applies();
    }

    static boolean mayBlock() {
        return !holdsTransaction.getAsBoolean() && !isEventLoop.getAsBoolean();
    }

    /** Starts a call, or throws its refusal. Unless the call is non-blocking, this may wait. */
    static RunningCall enter(StateMachine machine, CallKind kind) {
        if (kind != CallKind.NON_BLOCKING && mayWait(machine)) {
            return await(machine, kind, BackgroundRun.current());
        }
        long now = machine.arrive();
        Admission admission = machine.admit(now);
        if (admission instanceof Refusal refusal) {
            throw CallSteps.exception(machine, refusal);
        }
        return new RunningCall(machine, kind, admission, admission.begin(now), null).inFlight();
    }

    static RunningCall await(StateMachine machine, CallKind kind, @Nullable BackgroundRun run) {
        CompletableFuture<RunningCall> entered = new CompletableFuture<>();
        Runnable giveUp = join(machine, kind, run, entered);
        try {
            entered.get();
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
            // The answer may be on its way, and then it stands.
            giveUp.run();
        } catch (ExecutionException refused) {
            throw refusalIn(refused);
        }
        try {
            return entered.join();
        } catch (CompletionException refused) {
            throw refusalIn(refused);
        }
    }

    private static CircuitBreakerException refusalIn(Exception wrapper) {
        return (CircuitBreakerException) Causes.unwrap(wrapper);
    }

    /** Starts a non-blocking call when its turn comes, holding no thread meanwhile. Cancelling the future gives up its place. */
    @SuppressWarnings("FutureReturnValueIgnored") // The callback does not throw.
    static CompletableFuture<RunningCall> enterLater(StateMachine machine) {
        CompletableFuture<RunningCall> entered = new CompletableFuture<>();
        Runnable giveUp = join(machine, CallKind.NON_BLOCKING, BackgroundRun.current(), entered);
        entered.whenComplete((call, cancelled) -> giveUp.run());
        return entered;
    }

    /** Completes {@code entered} with the call or its refusal. Returns what ends the wait, with no fallback. */
    @SuppressWarnings("FutureReturnValueIgnored") // The callbacks do not throw.
    private static Runnable join(
            StateMachine machine, CallKind kind, @Nullable BackgroundRun run, CompletableFuture<RunningCall> entered) {
        RunningCall reserved = run == null ? null : run.takeReserved(machine);
        if (reserved != null) {
            entered.complete(reserved.as(kind));
            return () -> {};
        }
        boolean blocks = kind != CallKind.NON_BLOCKING;
        boolean inTransaction = holdsTransaction.getAsBoolean();
        long nanos = inTransaction || (blocks && isEventLoop.getAsBoolean())
                ? 0
                : run != null ? run.waitNanos(machine.group.timer) : machine.maxWaitNanos();
        boolean unwinds = inTransaction && run != null && run.unwinds();
        // Background work that can neither wait nor unwind would only lose its call by giving way.
        WaitQueue.Waiter waiter = machine.queue().join(run != null && (nanos > 0 || unwinds), nanos, blocks);
        Runnable giveUp = () -> {
            Refusal refusal = waiter.leave();
            if (refusal != null) {
                entered.completeExceptionally(
                        CallSteps.exception(machine, refusal).skippingFallbacks());
            }
        };
        boolean waits = !waiter.answer.isDone();
        if (waits && run != null) {
            run.release();
            run.work.shutdown.watch(giveUp);
            entered.whenComplete((call, refusal) -> run.work.shutdown.forget(giveUp));
        }
        // A call must not start on the thread that freed its slot, which has another caller's transaction and identity.
        waiter.answer.thenAcceptAsync(
                answer -> {
                    if (answer.admission() instanceof Refusal refusal) {
                        CircuitBreakerException thrown = CallSteps.exception(machine, refusal);
                        if (unwinds && run != null) {
                            run.onTrouble(machine, thrown.skippingFallbacks(), Outcome.IGNORED);
                        }
                        entered.completeExceptionally(thrown);
                        return;
                    }
                    RunningCall call =
                            new RunningCall(machine, kind, answer.admission(), answer.start(), run).inFlight();
                    if (!entered.complete(call)) {
                        call.end(Ending.Known.UNRELATED);
                    }
                },
                waits && !blocks ? machine.group.callbacks() : Runnable::run);
        return giveUp;
    }
}
