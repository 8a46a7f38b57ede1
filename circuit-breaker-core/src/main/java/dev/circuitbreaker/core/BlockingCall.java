package dev.circuitbreaker.core;

import static java.util.Objects.requireNonNull;

import dev.circuitbreaker.core.CallHandler.Runner;
import dev.circuitbreaker.core.state.Admission;
import dev.circuitbreaker.core.state.Refusal;
import dev.circuitbreaker.core.state.StateMachine;
import dev.circuitbreaker.core.util.Causes;
import dev.circuitbreaker.core.util.Clock;
import org.jspecify.annotations.Nullable;

/** A call whose outcome is what it returns or throws: acquire, call, report, fall back. A healthy one allocates only if it may wait. */
final class BlockingCall {
    private BlockingCall() {}

    /** Throws whatever the operation or its fallback throws, which the callers' signatures declare. */
    static <C, T extends @Nullable Object> T run(
            CircuitBreaker breaker, CircuitBreaker.Call<T, ?> operation, CallHandler<C, T> handler, C context) {
        return run(breaker, requireNonNull(operation, "operation"), CircuitBreaker.Call::call, handler, context);
    }

    /**
     * This is short enough to be inlined into its caller, and {@link #runInFull} is just too long to be inlined here. So a refusal is
     * thrown from here: each frame that it had to leave would cost more than all the rest.
     */
    @SuppressWarnings({"unchecked", "NullAway"}) // Anything else is the operation's or the fallback's result.
    static <O, C, T extends @Nullable Object> T run(
            CircuitBreaker breaker, O operation, Runner<O, T> runner, CallHandler<C, T> handler, C context) {
        StateMachine machine = breaker.machine();
        Admission admission = BackgroundRun.current() == null ? machine.fastPath() : null;
        if (admission == null) {
            Object result = runInFull(breaker, operation, runner, handler, context);
            if (result instanceof Unanswered unanswered) {
                throw unanswered.refusal;
            }
            return (T) result;
        }
        T result;
        try {
            result = runner.run(operation);
        } catch (Throwable thrown) {
            return threw(breaker, running(machine, admission, Clock.UNREAD), thrown, handler, context);
        }
        return judged(machine, admission, Clock.UNREAD, result, handler, context);
    }

    private record Unanswered(CircuitBreakerException refusal) {}

    private static <O, C, T extends @Nullable Object> @Nullable Object runInFull(
            CircuitBreaker breaker, O operation, Runner<O, T> runner, CallHandler<C, T> handler, C context) {
        StateMachine machine = breaker.machine();
        if (Entrance.mayWait(machine)) {
            return runAfterWait(breaker, () -> runner.run(operation), handler, context);
        }
        long start = machine.arrive();
        Admission admission = machine.admit(start);
        if (admission instanceof Refusal refusal) {
            CircuitBreakerException thrown = CallSteps.exception(machine, refusal);
            var fallback = choose(breaker, thrown, CallHandler.Cause.REFUSED, handler, context);
            return fallback == null ? new Unanswered(thrown) : answer(breaker, fallback, thrown);
        }
        start = admission.begin(start);
        long limit = machine.timeoutNanos();
        Interruption timed = limit == 0 ? null : Interruption.begin(limit, machine, admission, start, null);
        T result;
        try {
            result = machine.countsInFlight() || admission.holdsSlot()
                    ? watch(machine, admission, operation, runner)
                    : runner.run(operation);
        } catch (Throwable thrown) {
            long due = timed == null ? Clock.NEVER : timed.dueAt();
            RunningCall late = timed == null ? null : timed.finish();
            RunningCall call = late != null ? late : running(machine, admission, start);
            return threw(breaker, call, call.threwBy(due, thrown) ? call.timeout(thrown) : thrown, handler, context);
        }
        RunningCall late = timed == null ? null : timed.finish();
        return late != null
                ? returned(breaker, late, result, handler, context)
                : judged(machine, admission, start, result, handler, context);
    }

    private static <C, T extends @Nullable Object> T judged(
            StateMachine machine, Admission admission, long start, T result, CallHandler<C, T> handler, C context) {
        Ending seen = CallSteps.endingOf(handler, context, result);
        Outcome outcome = seen == null ? machine.classify(result) : machine.classify(seen, CallKind.BLOCKING);
        if (outcome == Outcome.SUCCESS) {
            machine.end(admission, start, outcome, Ending.Known.SUCCEEDED);
        } else {
            running(machine, admission, start).report(outcome, seen != null ? seen : new Ending.Returned(result), null);
        }
        handler.judged(context, outcome);
        return result;
    }

    private static <C, T extends @Nullable Object> T threw(
            CircuitBreaker breaker, RunningCall call, Throwable thrown, CallHandler<C, T> handler, C context) {
        return fallBack(breaker, thrown, call.threw(thrown, handler, context), handler, context);
    }

    private static RunningCall running(StateMachine machine, Admission admission, long start) {
        return new RunningCall(machine, CallKind.BLOCKING, admission, start, BackgroundRun.current());
    }

    private static <O, T extends @Nullable Object> T watch(
            StateMachine machine, Admission admission, O operation, Runner<O, T> runner) throws Throwable {
        machine.group.totals.inFlight.increment();
        try {
            return admission.holdsSlot() ? CallSteps.sharingSlot(admission, operation, runner) : runner.run(operation);
        } finally {
            machine.group.totals.inFlight.decrement();
        }
    }

    private static <C, T extends @Nullable Object> T runAfterWait(
            CircuitBreaker breaker, CircuitBreaker.Call<T, ?> operation, CallHandler<C, T> handler, C context) {
        RunningCall call;
        try {
            call = Entrance.enter(breaker.machine(), CallKind.BLOCKING);
        } catch (CircuitBreakerException refusal) {
            return fallBack(breaker, refusal, CallHandler.Cause.REFUSED, handler, context);
        }
        T result;
        try {
            result = call.callInTime(operation);
        } catch (Throwable thrown) {
            return threw(breaker, call, thrown, handler, context);
        }
        return returned(breaker, call, result, handler, context);
    }

    private static <C, T extends @Nullable Object> T returned(
            CircuitBreaker breaker, RunningCall call, T result, CallHandler<C, T> handler, C context) {
        call.returned(result, handler, context);
        if (call.hasTimedOut()) {
            Integration.traceAndLog(breaker, null, call.timeout(null), CallHandler.Cause.TIMED_OUT, false);
        }
        return result;
    }

    private static <C, T extends @Nullable Object> T fallBack(
            CircuitBreaker breaker, Throwable thrown, CallHandler.Cause cause, CallHandler<C, T> handler, C context) {
        var fallback = choose(breaker, thrown, cause, handler, context);
        if (fallback == null) {
            throw rethrow(thrown);
        }
        return answer(breaker, fallback, thrown);
    }

    private static <C, T extends @Nullable Object> CircuitBreaker.@Nullable Call<? extends T, ?> choose(
            CircuitBreaker breaker, Throwable thrown, CallHandler.Cause cause, CallHandler<C, T> handler, C context) {
        var fallback = CallSteps.fallbackFor(handler, context, thrown, cause);
        Integration.traceAndLog(breaker, null, thrown, cause, fallback != null);
        return fallback;
    }

    private static <T extends @Nullable Object> T answer(
            CircuitBreaker breaker, CircuitBreaker.Call<T, ?> fallback, Throwable thrown) {
        try {
            T answer = fallback.call();
            breaker.recordFallback();
            return answer;
        } catch (Throwable fresh) {
            Causes.attach(fresh, thrown);
            throw rethrow(fresh);
        }
    }

    @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"})
    static <X extends Throwable> X rethrow(Throwable thrown) throws X {
        throw (X) thrown;
    }
}
