package dev.circuitbreaker.core;

import org.jspecify.annotations.Nullable;

/**
 * Decides how results and exceptions count. For example, a classifier can treat an HTTP 404 as a success.
 *
 * <p>The exception lists and {@code recordResult} in {@link CircuitBreakerConfig} take precedence. Errors,
 * the caller's own cancellations and refusals never reach a classifier. If a classifier throws, the call is ignored and
 * its caller is not affected.
 *
 * @see CircuitBreakerFactory.Builder#classifier
 */
public interface OutcomeClassifier {
    /**
     * Classifies a call that threw.
     *
     * @param thrown the exception
     * @return how the call counts; a failure by default
     */
    default Outcome ofException(Throwable thrown) {
        return Outcome.FAILURE;
    }

    /**
     * Classifies a call that returned.
     *
     * @param result the returned value, which may be null
     * @return how the call counts; a success by default
     */
    default Outcome ofResult(@Nullable Object result) {
        return Outcome.SUCCESS;
    }
}
