package dev.circuitbreaker.core;

import org.jspecify.annotations.Nullable;

/**
 * Teaches breakers a protocol's idea of failure, such as that an HTTP 404 is an answer. The exception lists of {@link
 * CircuitBreakerConfig} come first, and errors, interruptions, cancellations and refusals never get here. If a
 * classifier throws, the call counts as ignored and its caller is not affected.
 *
 * @see CircuitBreakerFactory.Builder#classifier
 */
public interface OutcomeClassifier {
    /** Returns how a call that threw counts; a failure, unless overridden. */
    default Outcome ofException(Throwable thrown) {
        return Outcome.FAILURE;
    }

    /** Returns how a call that returned counts; a success, unless overridden. */
    default Outcome ofResult(@Nullable Object result) {
        return Outcome.SUCCESS;
    }
}
