package dev.circuitbreaker.core;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** One stay in one state, with everything that belongs to it. A transition replaces it whole. */
abstract sealed class Phase permits Closed, Open, HalfOpen, Held {
    final StateMachine machine;
    final String reason;
    /** By the wall clock, for people. No decision reads it. */
    final long sinceMillis;

    Phase(StateMachine machine, String reason, long sinceMillis) {
        this.machine = machine;
        this.reason = reason;
        this.sinceMillis = sinceMillis;
    }

    abstract CircuitState state();

    /** Reads the clock only if the next call is to be timed. The caller keeps the reading, so nothing is allocated. */
    long start() {
        return Ticket.UNTIMED;
    }

    /** Answers a call, or returns null if this phase turns out to be over. {@code start} may be untimed. */
    abstract @Nullable Admission admit(long start);

    /** Returns what a call would be refused with right now, or null. Takes no slot. */
    abstract @Nullable Refusal peek();

    /** Acts on the time that has passed, which may end this phase. */
    void notice() {}

    /** Takes on changed settings, keeping what they leave as it was. Runs under the state machine's lock. */
    void reconfigure(CircuitBreakerConfig before, CircuitBreakerConfig now) {}

    /** Returns whether it is ready to probe and nobody has called. Runs under the state machine's lock. */
    boolean isAbandoned(long now) {
        return false;
    }

    Optional<Window.Counts> window() {
        return Optional.empty();
    }
}
