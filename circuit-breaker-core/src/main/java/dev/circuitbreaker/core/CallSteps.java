package dev.circuitbreaker.core;

import dev.circuitbreaker.core.state.Nesting;
import dev.circuitbreaker.core.state.Refusal;
import dev.circuitbreaker.core.state.StateMachine;
import dev.circuitbreaker.core.util.Causes;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The steps that are the same whether a call has a {@link RunningCall} or, to allocate nothing, goes without. */
final class CallSteps {
    private CallSteps() {}

    /** Throws whatever the operation throws. */
    static <O, T extends @Nullable Object> T sharingSlot(
            Nesting.Outer outer, O operation, CallHandler.Runner<O, T> runner) {
        List<Nesting.Outer> entered = Nesting.enter(outer);
        try {
            return runner.run(operation);
        } catch (Throwable thrown) {
            throw BlockingCall.rethrow(thrown);
        } finally {
            Nesting.exit(entered);
        }
    }

    static CircuitBreakerException exception(StateMachine machine, Refusal refusal) {
        return new CircuitBreakerException(
                machine.group.name, machine.key, refusal.kind, refusal.state, refusal.waitNanos);
    }

    /** Returns the handler's fallback, unless what was thrown has to reach background work. */
    static <C, R extends @Nullable Object> CircuitBreaker.@Nullable Call<? extends R, ?> fallbackFor(
            CallHandler<C, R> handler, C context, Throwable thrown, CallHandler.Cause cause) {
        return skipsFallbacks(thrown) ? null : handler.fallbackFor(context, thrown, cause);
    }

    /** A wait that an enclosing call's timeout has ended is that call's timeout, and has its fallback. */
    private static boolean skipsFallbacks(Throwable thrown) {
        if (thrown instanceof CircuitBreakerException refusal) {
            return refusal.skipsFallbacks;
        }
        return Causes.any(thrown, cause -> cause instanceof CircuitBreakerException refusal && refusal.skipsFallbacks)
                && !Causes.any(thrown, CallTimeoutException.class::isInstance);
    }

    /** A handler that throws must not keep a slot from coming back. */
    static <C> @Nullable Ending endingOf(CallHandler<C, ?> handler, C context, @Nullable Object value) {
        try {
            return handler.endingOf(context, value);
        } catch (Throwable broken) {
            return new Ending.Threw(broken);
        }
    }

    static <C> Ending endingOfThrown(CallHandler<C, ?> handler, C context, Throwable thrown) {
        try {
            return handler.endingOfThrown(context, thrown);
        } catch (Throwable broken) {
            return new Ending.Threw(broken);
        }
    }
}
