package dev.circuitbreaker.core;

import static java.util.Objects.requireNonNull;

import java.time.Duration;

/** How a call counts: as a success, as a failure or not at all. Returned by an {@link OutcomeClassifier}. */
public final class Outcome {
    /** The call counts as a success. */
    public static final Outcome SUCCESS = new Outcome(false, "success", Duration.ZERO);
    /** The call counts as a failure. */
    public static final Outcome FAILURE = new Outcome(true, "failure", Duration.ZERO);
    /** The call counts as neither a success nor a failure. */
    public static final Outcome IGNORED = new Outcome(false, "ignored", Duration.ZERO);

    private final boolean failure;
    private final String label;
    private final Duration askedWait;

    private Outcome(boolean failure, String label, Duration askedWait) {
        this.failure = failure;
        this.label = label;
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
        return new Outcome(true, "failure", requireNonNull(wait, "wait"));
    }

    /** {@return whether it counts as a failure} */
    public boolean isFailure() {
        return failure;
    }

    boolean asksToSlowDown() {
        return failure && this != FAILURE;
    }

    /** {@return how long the service asked callers to wait, or zero if it did not ask} */
    public Duration retryAfter() {
        return askedWait;
    }

    @Override
    public String toString() {
        return label;
    }
}
