package dev.circuitbreaker.core.engine;

import org.jspecify.annotations.Nullable;

/** Drives a call whose outcome is what it returns or throws. From the outside in, that is: fallback, gate, body. */
public final class BlockingCall {
    private BlockingCall() {}

    /** Throws whatever the operation or its fallback throws, unwrapped even if it is checked. */
    public static <T extends @Nullable Object> T run(Gate gate, Operation<T> operation) {
        Call call = gate.enter(Call.Style.BLOCKING);
        if (call.isRefused()) {
            return fallBack(gate, operation, call.refusal(), Cause.REFUSED);
        }
        T result;
        try {
            result = call.run(operation);
        } catch (Throwable thrown) {
            return fallBack(gate, operation, thrown, call.threw(thrown, operation));
        }
        call.returned(result, operation);
        if (call.hasTimedOut()) {
            Fallbacks.mark(gate, null, call.timeout(null), Cause.TIMED_OUT, false);
        }
        return result;
    }

    private static <T extends @Nullable Object> T fallBack(
            Gate gate, Operation<T> operation, Throwable thrown, Cause cause) {
        Body<? extends T> fallback = Fallbacks.choose(gate, operation, thrown, cause, null);
        if (fallback == null) {
            throw rethrow(thrown);
        }
        try {
            T answer = fallback.call();
            gate.service.countFallback();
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
