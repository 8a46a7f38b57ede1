package dev.circuitbreaker.core;

import static java.util.Objects.requireNonNull;

import java.time.Duration;

/** How a call counts: as a success, as a failure or not at all. Returned by an {@link OutcomeClassifier}. */
public final class Outcome {
    /** The call counts as a success. */
    public static final Outcome SUCCESS = new Outcome(Kind.SUCCESS, Duration.ZERO);

    /** The call counts as a failure: the service answered, but with an error. */
    public static final Outcome FAILURE = new Outcome(Kind.ERROR, Duration.ZERO);

    /** The call counts as a failure in which the service was unavailable, as after a lost connection, a timeout or a 503. */
    public static final Outcome UNAVAILABLE = new Outcome(Kind.UNAVAILABLE, Duration.ZERO);

    /** The call counts as neither a success nor a failure. */
    public static final Outcome IGNORED = new Outcome(Kind.IGNORED, Duration.ZERO);

    private enum Kind {
        SUCCESS,
        IGNORED,
        ERROR,
        UNAVAILABLE,
        THROTTLED
    }

    private final Kind kind;
    private final Duration askedWait;

    private Outcome(Kind kind, Duration askedWait) {
        this.kind = kind;
        this.askedWait = askedWait;
    }

    /**
     * Creates a failure with a requested wait, such as HTTP's {@code Retry-After}.
     *
     * <p>The wait does not open the breaker by itself. If this failure opens it, it stays open at least that long. The
     * wait is capped at {@code max-open-timeout}, or at 10 minutes if that is not set.
     *
     * <p>Whatever the wait, this says that the service wants fewer calls, so {@link BackgroundWork} slows down.
     *
     * @param wait how long the service asked callers to wait; ignored if negative
     * @return the failure
     */
    public static Outcome failure(Duration wait) {
        return new Outcome(Kind.THROTTLED, requireNonNull(wait, "wait"));
    }

    /** {@return whether it counts as a failure} */
    public boolean isFailure() {
        return kind == Kind.ERROR || isUnavailable();
    }

    /** {@return whether the service was unavailable or throttled the call, as against answering with an error} */
    public boolean isUnavailable() {
        return kind == Kind.UNAVAILABLE || kind == Kind.THROTTLED;
    }

    /** {@return whether the service asked for fewer calls, as with a 429} Such outcomes come from {@link #failure}. */
    public boolean isThrottled() {
        return kind == Kind.THROTTLED;
    }

    /** {@return how long the service asked callers to wait, or zero if it did not ask} */
    public Duration retryAfter() {
        return askedWait;
    }

    @Override
    public String toString() {
        return isFailure() ? "failure" : kind == Kind.SUCCESS ? "success" : "ignored";
    }
}
