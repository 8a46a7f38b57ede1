package dev.circuitbreaker.core;

import org.jspecify.annotations.Nullable;

/** Yes. It leads the call's outcome back to the phase that admitted it. Many calls may share one, to save allocating. */
non-sealed interface Ticket extends Admission {
    /** The start of a call for which nobody read the clock. */
    long UNTIMED = Long.MIN_VALUE;

    /** For a call that runs only because the breaker is observing: its outcome counts for nothing. */
    Ticket UNCOUNTED = (start, outcome) -> {};

    /** Takes the outcome of the call that began at {@code start}. Its caller sees to it that it ends exactly once. */
    void end(long start, Outcome outcome);

    /** Takes a stream's first item. Returns the ticket for its end, or null if that is not to count any more. */
    default @Nullable Ticket responded(long start) {
        return this;
    }
}
