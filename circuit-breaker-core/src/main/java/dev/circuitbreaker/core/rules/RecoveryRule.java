package dev.circuitbreaker.core.rules;

import org.jspecify.annotations.Nullable;

/**
 * Decides how an open breaker finds its way back: how long it waits, how it probes and when it closes. Each outage has
 * its own. It is called under the breaker's lock, except for {@link #onRefusal}.
 */
public interface RecoveryRule {
    /** Returns the nanoseconds to stay open, now that the breaker has opened, for the first time or again. */
    long nextWait();

    /** Returns how many probes may run at once. */
    int slots();

    /** Takes note of a probe, and returns the nanoseconds of silence after which it gives up its slot. */
    long onProbe(long now);

    /** Returns a verdict, or null to go on probing. */
    @Nullable
    Verdict onSuccess(long start);

    /** Returns a verdict, or null to go on probing. */
    @Nullable
    Verdict onFailure(long start);

    /** Takes a refusal, and returns whether so many have been refused in this wait that it should end now. */
    default boolean onRefusal(long waitedNanos) {
        return false;
    }
}
