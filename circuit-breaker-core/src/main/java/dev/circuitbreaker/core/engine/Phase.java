package dev.circuitbreaker.core.engine;

import dev.circuitbreaker.core.CircuitBreakerException;
import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.core.rules.Refusal;
import dev.circuitbreaker.core.util.Nanos;
import org.jspecify.annotations.Nullable;

/**
 * One stay in one state. A change of state replaces it whole.
 *
 * @param cause why the trouble began, which stays the same while probes fail
 * @param until when a wait or a hold ends. Until then an open phase refuses every call, and no policy is asked
 * @param number the same for phases that share their calls. An outcome affects the state only while this is unchanged
 * @param followsHold whether it is the first phase after a hold
 * @param sinceMillis {@code since} by the wall clock, for people; no decision reads it
 * @param troubleMillis the same for the first phase since the last closed one
 */
record Phase(
        CircuitState state,
        String reason,
        String cause,
        long since,
        long until,
        @Nullable Hold hold,
        long number,
        boolean followsHold,
        long sinceMillis,
        long troubleMillis) {

    /** Returns whether the policy decides about calls, as against a wait or a hold. */
    boolean asksPolicy() {
        return hold == null && until == Nanos.NEVER;
    }

    boolean refusesAll() {
        return state == CircuitState.OPEN && !asksPolicy();
    }

    Refusal refusal(long now) {
        long wait = until == Nanos.NEVER ? 0 : Math.max(1, until - now);
        return new Refusal(
                hold == null ? CircuitBreakerException.Kind.OPEN : CircuitBreakerException.Kind.FORCED, state, wait);
    }

    /** After a hold, a name whose calls all have keys gets no probe of its own, so their successes stand in. */
    boolean awaitsKeys() {
        return followsHold || (hold != null && state == CircuitState.OPEN && until != Nanos.NEVER);
    }
}
