package dev.circuitbreaker.core.engine;

import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.core.Command;
import dev.circuitbreaker.core.util.Nanos;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import java.util.Optional;

/** A command, and the moment it was given. It has an identity: forcing twice makes two. A plain close ends at once. */
final class Hold {
    final Command command;
    final boolean fromFleet;
    final long givenAt;
    final long endsAt;
    final long givenMillis = System.currentTimeMillis();

    Hold(Command command, boolean fromFleet, long now) {
        Duration duration = command.duration();
        this.command = command;
        this.fromFleet = fromFleet;
        this.givenAt = now;
        this.endsAt =
                duration != null ? now + duration.toNanos() : command.state() == CircuitState.OPEN ? Nanos.NEVER : now;
    }

    /** Returns when a timed hold ends, by the wall clock. */
    Optional<Instant> until() {
        return Optional.ofNullable(command.duration()).map(Instant.ofEpochMilli(givenMillis)::plus);
    }

    String describe() {
        String state = command.state().name().toLowerCase(Locale.ROOT);
        return until().map(end -> "held " + state + " until " + end.truncatedTo(ChronoUnit.SECONDS))
                        .orElse("forced " + state)
                + (command.by() == null ? "" : " by " + command.by())
                + (command.reason() == null || command.reason().isBlank() ? "" : ": " + command.reason());
    }
}
