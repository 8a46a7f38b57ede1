package dev.circuitbreaker.core;

import dev.circuitbreaker.core.state.Nesting;
import dev.circuitbreaker.core.state.Refusal;
import dev.circuitbreaker.core.state.StateMachine;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The steps that are the same whether a call has a {@link Permit} or, to allocate nothing, goes without. */
final class CallSteps {
    private CallSteps() {}

    static <T extends @Nullable Object, X extends Throwable> T sharingSlot(
            Nesting.Outer outer, CircuitBreaker.Call<T, X> operation) throws X {
        List<Nesting.Outer> entered = Nesting.enter(outer);
        try {
            return operation.call();
        } finally {
            Nesting.exit(entered);
        }
    }

    static CircuitBreakerException exception(StateMachine machine, Refusal refusal) {
        return new CircuitBreakerException(
                machine.group.name, machine.key, refusal.kind, refusal.state, refusal.waitNanos);
    }

    /** A handler that throws must not keep a slot from coming back. */
    static <C> @Nullable Object evidence(CallHandler<C, ?> handler, C context, @Nullable Object ending) {
        try {
            return handler.evidence(context, ending);
        } catch (Throwable broken) {
            return broken;
        }
    }

    /** Judges what was thrown, or what a handler gave in place of the call's own ending. */
    static Outcome outcomeOf(StateMachine machine, @Nullable Object evidence) {
        if (evidence instanceof Throwable thrown) {
            return machine.group.classification.ofException(machine.group.config(), thrown);
        }
        return evidence instanceof Outcome given ? given : machine.classify(evidence);
    }
}
