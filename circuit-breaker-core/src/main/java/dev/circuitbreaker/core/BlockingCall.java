package dev.circuitbreaker.core;

import static java.util.Objects.requireNonNull;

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
        requireNonNull(operation, "operation");
        StateMachine machine = breaker.machine();
        long start = Clock.UNREAD;
        Admission admission = machine.fastPath();
        boolean counted = false;
        Interruption timed = null;
        if (admission == null) {
            if (Entrance.mayWait(machine)) {
                return runAfterWait(breaker, operation, handler, context);
            }
            start = machine.arrive();
            admission = machine.admit(start);
            if (admission instanceof Refusal refusal) {
                return fallBack(
                        breaker, CallSteps.exception(machine, refusal), CallHandler.Cause.REFUSED, handler, context);
            }
            start = admission.begin(start);
            counted = machine.countsInFlight();
            long limit = machine.timeoutNanos();
            timed = limit == 0 ? null : Interruption.begin(limit, machine, admission, start, null);
        }
        T result;
        try {
            result = counted || admission.holdsSlot() ? watch(machine, admission, operation) : operation.call();
        } catch (Throwable thrown) {
            long due = timed == null ? Clock.NEVER : timed.dueAt();
            RunningCall late = timed == null ? null : timed.finish();
            RunningCall call = late != null ? late : running(machine, admission, start);
            Throwable told = call.threwBy(due, thrown) ? call.timeout(thrown) : thrown;
            return fallBack(breaker, told, call.threw(told, handler, context), handler, context);
        }
        RunningCall late = timed == null ? null : timed.finish();
        if (late != null) {
            return returned(breaker, late, result, handler, context);
        }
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

    private static RunningCall running(StateMachine machine, Admission admission, long start) {
        return new RunningCall(machine, CallKind.BLOCKING, admission, start, BackgroundRun.current());
    }

    private static <T extends @Nullable Object> T watch(
            StateMachine machine, Admission admission, CircuitBreaker.Call<T, ?> operation) throws Throwable {
        machine.group.totals.inFlight.increment();
        try {
            return admission.holdsSlot() ? CallSteps.sharingSlot(admission, operation) : operation.call();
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
            return fallBack(breaker, thrown, call.threw(thrown, handler, context), handler, context);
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
        CircuitBreaker.Call<? extends T, ?> fallback = CallSteps.fallbackFor(handler, context, thrown, cause);
        Integration.traceAndLog(breaker, null, thrown, cause, fallback != null);
        if (fallback == null) {
            throw rethrow(thrown);
        }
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
    private static <X extends Throwable> X rethrow(Throwable thrown) throws X {
        throw (X) thrown;
    }
}
