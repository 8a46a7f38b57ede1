package dev.circuitbreaker.core.state;

import dev.circuitbreaker.core.CircuitBreakerException.Kind;
import dev.circuitbreaker.core.CircuitState;

/** The answer "no", as it was decided at that moment. */
public final class Refusal extends Admission {
    static final Refusal FORCED = new Refusal(Kind.FORCED, CircuitState.OPEN, 0);
    public static final Refusal PROBING = new Refusal(Kind.PROBING, CircuitState.HALF_OPEN, 0);

    private static final Refusal CLOSED_AT_LIMIT = new Refusal(Kind.LIMIT, CircuitState.CLOSED, 0);
    private static final Refusal HALF_OPEN_AT_LIMIT = new Refusal(Kind.LIMIT, CircuitState.HALF_OPEN, 0);

    public final Kind kind;
    public final CircuitState state;
    /** The time to the next probe, or zero where that is not known. */
    public final long waitNanos;

    Refusal(Kind kind, CircuitState state, long waitNanos) {
        this.kind = kind;
        this.state = state;
        this.waitNanos = waitNanos;
    }

    static Refusal limit(CircuitState state) {
        return state == CircuitState.CLOSED ? CLOSED_AT_LIMIT : HALF_OPEN_AT_LIMIT;
    }
}
