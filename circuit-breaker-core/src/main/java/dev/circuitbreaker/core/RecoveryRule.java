package dev.circuitbreaker.core;

/**
 * Decides how an open breaker finds its way back: how long it waits, how it probes and when it closes. Each outage has
 * its own. It is called under the state machine's lock and never changes the phase.
 */
interface RecoveryRule {
    /** Returns the nanoseconds to stay open, now that the outage has begun. */
    long firstWait();

    /** Returns the nanoseconds to stay open, now that one more recovery has failed. */
    long waitAfterFailedProbe();

    /** Returns how many probes may run at once, given how many have succeeded. */
    int slots(int successes);

    /** Returns the nanoseconds after which a silent probe gives up its slot. */
    long patience();

    /** Returns whether so many successful probes close the breaker. */
    boolean closes(int successes);
}
