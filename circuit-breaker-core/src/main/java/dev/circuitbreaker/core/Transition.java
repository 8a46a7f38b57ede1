package dev.circuitbreaker.core;

import java.time.Instant;
import java.util.Optional;

/** A routine one is logged at DEBUG: a key's, or one of the adaptive rule's many probes. */
record Transition(
        String name,
        Optional<String> key,
        CircuitState from,
        CircuitState to,
        String reason,
        Instant at,
        boolean routine)
        implements StateChange {}
