package dev.circuitbreaker.core.engine;

import org.jspecify.annotations.Nullable;

/** Drives a call whose outcome is what it returns or throws. From the outside in, that is: fallback, attempts, gate, body. */
public final class BlockingCall {
    private BlockingCall() {}

    /** Throws whatever the operation or its fallback throws, unwrapped even if it is checked. */
    public static <T extends @Nullable Object> T run(Gate gate, Operation<T> operation) {
        @Nullable Object[] thread = CallerThread.state();
        Phase phase = operation.isIdempotent() ? null : Shortcut.begin(gate, thread);
        return phase == null ? runTracked(gate, operation) : runUntracked(gate, operation, thread, phase);
    }

    /** The same with no shortcut, so that the body has a {@link Call#current}. */
    public static <T extends @Nullable Object> T runTracked(Gate gate, Operation<T> operation) {
        // A pause on an event loop would hold up other requests.
        boolean retries = operation.isIdempotent() && !Host.current.isEventLoop();
        Call call = gate.enter(Call.Style.BLOCKING, retries ? Attempts.of(operation, null) : null);
        if (call.isRefused()) {
            return fallBack(call, operation, call.refusal(), Cause.REFUSED);
        }
        for (Call next; ; call = next) {
            T result;
            try {
                result = call.run(operation);
            } catch (Throwable thrown) {
                Cause cause = call.threw(thrown, operation);
                next = retry(call, thrown, cause == Cause.FAILED || cause == Cause.TIMED_OUT);
                if (next == null) {
                    return fallBack(call, operation, thrown, cause);
                }
                continue;
            }
            call.returned(result, operation);
            next = retry(call, null, !call.hasTimedOut());
            if (next == null) {
                if (call.hasTimedOut()) {
                    Fallbacks.mark(gate, null, call.timeout(null), Cause.TIMED_OUT, false);
                }
                return result;
            }
            operation.discard(result);
        }
    }

    /** Returns the next try, or null. A try that was given up may still end in something that the caller should get. */
    private static @Nullable Call retry(Call call, @Nullable Throwable thrown, boolean wanted) {
        Attempts attempts = call.attempts;
        if (attempts == null || !attempts.goOnAfter(call, thrown, null)) {
            return null;
        }
        if (wanted) {
            return attempts.sleepAndRetry(call);
        }
        attempts.stop(call);
        return null;
    }

    @SuppressWarnings("ReferenceEquality") // A plain success is always this one object.
    private static <T extends @Nullable Object> T runUntracked(
            Gate gate, Operation<T> operation, @Nullable Object[] thread, Phase phase) {
        T result;
        try {
            result = operation.call();
        } catch (Throwable thrown) {
            Call failed = callOf(gate, Shortcut.end(thread), phase);
            return fallBack(failed, operation, thrown, failed.threw(thrown, operation));
        }
        Call made = Shortcut.end(thread);
        Judgement judgement = gate.service.judge(result, operation);
        if (made != null || judgement != Judgement.SUCCEEDED || !gate.countAtRest(phase)) {
            callOf(gate, made, phase).end(judgement, null);
        }
        operation.judged(judgement.outcome());
        return result;
    }

    private static Call callOf(Gate gate, @Nullable Call made, Phase phase) {
        Call call = made != null ? made : new Call(gate, Call.Style.BLOCKING, null, null);
        call.phase = phase;
        return call;
    }

    private static <T extends @Nullable Object> T fallBack(
            Call call, Operation<T> operation, Throwable thrown, Cause cause) {
        Body<? extends T> fallback = Fallbacks.choose(call, operation, thrown, cause, null);
        if (fallback == null) {
            throw rethrow(thrown);
        }
        try {
            T answer = fallback.call();
            Fallbacks.answered(call.gate, thrown, null);
            return answer;
        } catch (Throwable fresh) {
            throw rethrow(Fallbacks.failed(fresh, thrown));
        }
    }

    @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"})
    public static <X extends Throwable> X rethrow(Throwable thrown) throws X {
        throw (X) thrown;
    }
}
