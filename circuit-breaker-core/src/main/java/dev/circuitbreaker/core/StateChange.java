package dev.circuitbreaker.core;

import java.time.Instant;
import java.util.Optional;

/** A breaker's move from one state to another. In a history, a command that kept the state has the same at both ends. */
public interface StateChange {
    /** Returns the breaker's name. */
    String name();

    /** Returns its key; empty for the name's own breaker. */
    Optional<String> key();

    /** Returns the state it left. */
    CircuitState from();

    /** Returns the state it entered. */
    CircuitState to();

    /** Returns why, in words for a person, such as {@code 5 failures in a row}. The wording may change. */
    String reason();

    /** Returns when, by the wall clock. */
    Instant at();

    /** Returns 1, except in a history, where one entry stands for this many failed recoveries in a row. */
    long count();
}
