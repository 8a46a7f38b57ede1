package dev.circuitbreaker.core;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/** An immutable view of a breaker. Counts are totals for its name and all its keys, and never fall. */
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

    /** Returns when a timed hold ends, by the wall clock. */
    Optional<Instant> heldUntil();

    /** Returns the time until a timed hold ends. */
    Optional<Duration> holdTimeLeft();

    /** Returns the last 50 changes and commands of the name's own breaker, newest first. */
    List<StateChange> history();

    /** Returns the calls in the window, while it is closed under a failure rate. */
    Optional<Long> callsInWindow();

    /** Returns the percentage of those that failed, once there are enough to judge. */
    Optional<Double> failureRate();

    /** Returns the class of the latest failure, or {@code slow call}. Messages can hold secrets, so none is kept. */
    Optional<String> lastFailure();

    /** Returns the calls that counted as successes. */
    long successes();

    /** Returns the calls that counted as failures. */
    long failures();

    /** Returns the calls that counted as neither. */
    long ignored();

    /** Returns the calls that it refused. */
    long rejected();

    /** Returns the calls that it would have refused, had it not been observing. They count as nothing else. */
    long wouldReject();

    /** Returns the calls that a fallback answered. */
    long fallbacks();

    /** Returns the keyed breakers that it has dropped to stay within {@code max-keys}. */
    long evictedKeys();

    /** Returns how often it has entered {@code state}. */
    long transitionsTo(CircuitState state);
}
