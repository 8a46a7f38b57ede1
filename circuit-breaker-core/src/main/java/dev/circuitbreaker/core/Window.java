package dev.circuitbreaker.core;

/** Counts recent outcomes, and ages when it is used. It knows no thresholds. Thread-safe. */
interface Window {
    record Counts(long calls, long failures) {
        double failureRate() {
            return 100.0 * failures / calls;
        }
    }

    /** Returns whether older successes left meanwhile, which can raise the share of failures. */
    boolean addSuccess();

    /** Returns the counts with this failure in them. */
    Counts addFailure();

    Counts counts();

    /** Returns the calls in the window; cheaper than {@link #counts()}. */
    long calls();

    /** Returns whether no success will change its counts before the next failure. */
    default boolean isAtRest() {
        return false;
    }
}
