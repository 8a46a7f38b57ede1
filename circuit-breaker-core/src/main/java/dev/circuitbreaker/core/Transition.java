package dev.circuitbreaker.core;

import java.time.Instant;

record Transition(String name, CircuitState from, CircuitState to, String reason, Instant at) implements StateChange {}
