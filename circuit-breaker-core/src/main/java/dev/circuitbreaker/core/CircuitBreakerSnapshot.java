package dev.circuitbreaker.core;

import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

/** An immutable view of a breaker. Counts are totals since it was created, and never fall. */
public sealed interface CircuitBreakerSnapshot permits Snapshot {
    /** Returns the state. */
    CircuitState state();

    /** Returns when it entered this state, or was last forced. */
    Instant since();

    /** Returns why it is in this state, in words for a person. The wording may change. */
    String reason();

    /** Returns the time to the next probe, while it is open and that is known. */
    Optional<Duration> retryAfter();

    /** Returns whether it is held by hand. */
    boolean forced();

    /** Returns the class name of the latest failure. Messages can hold secrets, so they are not kept. */
    Optional<String> lastFailure();

    /** Returns the calls that counted as successes. */
    long successes();

    /** Returns the calls that counted as failures. */
    long failures();

    /** Returns the calls that counted as neither. */
    long ignored();

    /** Returns the calls that it refused. */
    long rejected();

    /** Returns the calls that a fallback answered. */
    long fallbacks();

    /** Returns how often it has entered {@code state}. */
    long transitionsTo(CircuitState state);
}
