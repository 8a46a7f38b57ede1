package dev.circuitbreaker.core.rules;

import dev.circuitbreaker.core.util.Clock;

/** Counts recent outcomes, and knows no thresholds. Thread-safe. A time may be {@link Clock#UNREAD}. */
public interface Window {
    record Counts(long calls, long failures) {
        public double failureRate() {
            return 100.0 * failures / calls;
        }
    }

    /** Returns whether older successes left meanwhile, which can raise the share of failures. */
    boolean addSuccess(long now);

    /** Returns the counts with this failure in them. */
    Counts addFailure(long now);

    Counts counts();

    /** Returns the calls in the window; cheaper than {@link #counts()}. */
    long calls();

    /** Returns whether no success will change its counts before the next failure. */
    default boolean isAtRest() {
        return false;
    }
}
