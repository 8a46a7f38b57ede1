package dev.circuitbreaker.core;

import org.jspecify.annotations.Nullable;

/**
 * Decides how an open breaker finds its way back: how long it waits, how it probes and when it closes. Each outage has
 * its own. It never changes the phase, and is called under the state machine's lock, except for the two methods about
 * refusals. All times are the ticker's.
 */
interface RecoveryRule {
    /** Returns {@code current} if it is of the kind that the settings now ask for, or else a new one that is. */
    static RecoveryRule fitting(StateMachine machine, @Nullable RecoveryRule current) {
        if (machine.config().isAdaptive()) {
            return current instanceof AdaptiveRecovery ? current : AdaptiveRecovery.begin(machine, 0, false);
        }
        return current instanceof FixedRecovery ? current : new FixedRecovery(machine);
    }

    /** Returns the nanoseconds to stay open, now that the breaker has opened. */
    long firstWait();

    /** Returns the nanoseconds to stay open, now that one more recovery has failed. */
    long waitAfterFailedProbe();

    /** Returns how many probes may run at once. */
    int slots();

    /** Takes note of a probe, and returns the nanoseconds of silence after which it gives up its slot. */
    long onProbe(long now);

    /** Returns the reason to close, or null to go on probing. */
    @Nullable
    String onGoodProbe(long startedAt);

    /** Returns whether the failure of this probe says nothing that is still true. */
    default boolean isOldNews(long startedAt) {
        return false;
    }

    default void onRefusal() {}

    /** Returns whether so many calls have been refused in this wait that it should end early. */
    default boolean cutsShort(long waitedNanos) {
        return false;
    }
}
