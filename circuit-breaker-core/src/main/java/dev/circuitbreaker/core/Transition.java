package dev.circuitbreaker.core;

import java.time.Instant;
import java.util.Optional;

record Transition(String name, Optional<String> key, CircuitState from, CircuitState to, String reason, Instant at)
        implements StateChange {}
