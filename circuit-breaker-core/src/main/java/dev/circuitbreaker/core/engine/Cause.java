package dev.circuitbreaker.core.engine;

/** Why a call has no result. */
public enum Cause {
    /** This breaker refused, so the call was not made. */
    REFUSED,
    /** This breaker's call timeout ended the call. */
    TIMED_OUT,
    /** The call threw something that counted as a failure. */
    FAILED,
    /** The call threw the refusal of a breaker further in. */
    REFUSED_INSIDE,
    /** The call threw something else that is ignored. */
    IGNORED,
    /** The call threw something that counted as a success. */
    ANSWERED;

    /** Returns whether a fallback that takes any exception should answer. */
    public boolean needsFallback() {
        return this != IGNORED && this != ANSWERED;
    }
}
