package dev.circuitbreaker.core;

import java.time.Instant;
import java.util.Optional;

/**
 * A breaker's transition from one state to another. A history also lists commands that kept the state, for which
 * {@link #from()} equals {@link #to()}.
 */
public interface StateChange {
    /** {@return the breaker's name} */
    String name();

    /** {@return the breaker's key, or empty for the name's own breaker} */
    Optional<String> key();

    /** {@return the state before the change} */
    CircuitState from();

    /** {@return the state after the change} */
    CircuitState to();

    /**
     * {@return a human-readable reason, such as {@code 5 failures in a row}} The wording may change between releases.
     */
    String reason();

    /** {@return the wall-clock time of the change} */
    Instant at();

    /**
     * {@return how many changes this entry represents} This is 1, except where a history merges consecutive failed
     * recoveries.
     */
    long count();
}
