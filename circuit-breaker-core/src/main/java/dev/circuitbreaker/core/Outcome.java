package dev.circuitbreaker.core;

import static java.util.Objects.requireNonNull;

import java.time.Duration;

/** How a call counts. An {@link OutcomeClassifier} answers with one. */
public final class Outcome {
    /** The service did its job. */
    public static final Outcome SUCCESS = new Outcome(false, "success", Duration.ZERO);
    /** The service did not. */
    public static final Outcome FAILURE = failure(Duration.ZERO);
    /** The call says nothing about the service. */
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
     * Returns a failure by which the service asks to be left alone, as HTTP's {@code Retry-After} does. If this
     * failure opens the breaker, it stays open at least that long, capped at {@code max-open-timeout} or else 10
     * minutes. The wait alone opens nothing, and a negative one is ignored.
     */
    public static Outcome failure(Duration wait) {
        return new Outcome(true, "failure", requireNonNull(wait, "wait"));
    }

    /** {@return whether it counts as a failure} */
    public boolean isFailure() {
        return failure;
    }

    /** {@return how long the service asked to be left alone; zero if it did not ask} */
    public Duration retryAfter() {
        return askedWait;
    }

    @Override
    public String toString() {
        return label;
    }
}
