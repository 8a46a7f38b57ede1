package dev.circuitbreaker.core;

/** Yes. It leads the call's outcome back to the phase that admitted it. Many calls may share one, to save allocating. */
non-sealed interface Ticket extends Admission {
    /** Takes the outcome of one call. The caller sees to it that each call ends exactly once. */
    void end(Outcome outcome);
}
