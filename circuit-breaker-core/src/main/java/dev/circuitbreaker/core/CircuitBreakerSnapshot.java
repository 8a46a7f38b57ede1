package dev.circuitbreaker.core;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/**
 * An immutable view of a breaker at one moment. The totals cover the name and all its keys, and never decrease.
 */
public interface CircuitBreakerSnapshot {
    /** {@return the state} */
    CircuitState state();

    /** {@return when the breaker entered this state, or was last forced} */
    Instant since();

    /** {@return when the present trouble began, unless the breaker is closed} Failed probes do not move it. */
    Optional<Instant> notClosedSince();

    /** {@return a human-readable reason for the state} The wording may change between releases. */
    String reason();

    /** {@return the time until the next probe, if the breaker is open and that time is known} */
    Optional<Duration> retryAfter();

    /** {@return whether a command is holding the breaker in this state} */
    boolean forced();

    /** {@return when a timed hold ends, by the wall clock} */
    Optional<Instant> heldUntil();

    /** {@return the time until a timed hold ends} */
    Optional<Duration> holdTimeLeft();

    /** {@return the last 50 changes and commands of the name's own breaker, newest first} */
    List<StateChange> history();

    /**
     * {@return the number of calls in the window} It is present while the breaker is closed and uses a failure rate.
     */
    Optional<Long> callsInWindow();

    /**
     * {@return the percentage of calls in the window that failed} It is present once the window holds the minimum
     * number of calls.
     */
    Optional<Double> failureRate();

    /** {@return how many calls may be in flight: the lower of {@code max-concurrent-calls} and a learned limit} */
    Optional<Integer> limit();

    /**
     * {@return how many calls are in flight, where there is a limit} A call without a slot is left out: one that is nested
     * in another, began before there was a limit, or that observe mode would have refused.
     */
    Optional<Integer> running();

    /** {@return the calls that are waiting for a permit, under this name and all its keys} */
    int waiting();

    /**
     * {@return the class of the latest failure, or {@code slow call}} Exception messages are not kept, because they may
     * contain secrets.
     */
    Optional<String> lastFailure();

    /** {@return the number of successful calls} */
    long successes();

    /** {@return the number of failed calls} */
    long failures();

    /** {@return the number of calls that counted as neither success nor failure} */
    long ignored();

    /** {@return the number of refused calls} */
    long rejected();

    /**
     * {@return the number of calls that ran only because of observe mode} They are not counted as successes, failures
     * or ignored calls.
     */
    long wouldReject();

    /** {@return the number of calls that a fallback answered} */
    long fallbacks();

    /** {@return the tries that followed a failed one} Each call still counts once in the other totals. */
    long retries();

    /**
     * Counts the transitions to a state.
     *
     * @param state the state entered
     * @return how many times it has been entered
     */
    long transitionsTo(CircuitState state);
}
