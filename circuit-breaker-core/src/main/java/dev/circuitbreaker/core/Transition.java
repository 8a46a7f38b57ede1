package dev.circuitbreaker.core;

import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A change, or a command that changed nothing. A routine one is logged at DEBUG. */
record Transition(
        String name,
        Optional<String> key,
        CircuitState from,
        CircuitState to,
        String reason,
        Instant at,
        long count,
        Kind kind,
        boolean routine)
        implements StateChange {
    enum Kind {
        PROBING,
        FAILED_RECOVERY,
        OTHER
    }

    static Transition between(Phase from, Phase to, @Nullable String key) {
        Kind kind = from instanceof Open && to instanceof HalfOpen
                ? Kind.PROBING
                : from instanceof HalfOpen && to instanceof Open ? Kind.FAILED_RECOVERY : Kind.OTHER;
        // There can be thousands of keys, and the adaptive rule probes often.
        boolean routine =
                key != null || (kind != Kind.OTHER && to.machine.config().isAdaptive());
        return new Transition(
                to.machine.service.name,
                Optional.ofNullable(key),
                from.state(),
                to.state(),
                to.reason,
                Instant.ofEpochMilli(to.sinceMillis),
                1,
                kind,
                routine);
    }

    Transition times(long folded) {
        return new Transition(name, key, from, to, reason, at, folded, kind, routine);
    }
}
