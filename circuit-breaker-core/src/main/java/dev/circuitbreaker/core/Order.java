package dev.circuitbreaker.core;

import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import java.util.Optional;

/** A command and the moment it was given. It has an identity: forcing twice is two orders. */
final class Order {
    final Command command;
    final long givenMillis = System.currentTimeMillis();
    private final long givenAt;

    Order(Command command, long now) {
        this.command = command;
        this.givenAt = now;
    }

    /** Returns the nanoseconds until the hold ends; zero or less once it has, and for a plain close. */
    long left(long now) {
        Duration duration = command.duration();
        if (duration == null) {
            return command.state() == CircuitState.OPEN ? Long.MAX_VALUE : 0;
        }
        return duration.toNanos() - (now - givenAt);
    }

    Optional<Instant> until() {
        return Optional.ofNullable(command.duration()).map(Instant.ofEpochMilli(givenMillis)::plus);
    }

    Phase phaseFor(StateMachine machine) {
        boolean holds = command.state() == CircuitState.OPEN || command.duration() != null;
        return holds ? new Held(machine, this) : new Closed(machine, describe());
    }

    String describe() {
        String state = command.state().name().toLowerCase(Locale.ROOT);
        return until().map(end -> "held " + state + " until " + end.truncatedTo(ChronoUnit.SECONDS))
                        .orElse("forced " + state)
                + (command.by() == null ? "" : " by " + command.by())
                + (command.reason() == null || command.reason().isBlank() ? "" : ": " + command.reason());
    }
}
