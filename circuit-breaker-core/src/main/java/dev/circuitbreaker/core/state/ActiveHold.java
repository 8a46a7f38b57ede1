package dev.circuitbreaker.core.state;

import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.core.Command;
import dev.circuitbreaker.core.util.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import java.util.Optional;

/** A command and the moment it was given. It has an identity: forcing twice makes two. A plain close ends at once. */
public final class ActiveHold {
    final Command command;
    final long givenAt;
    final long endsAt;
    final long givenMillis = System.currentTimeMillis();

    ActiveHold(Command command, long now) {
        Duration duration = command.duration();
        this.command = command;
        this.givenAt = now;
        this.endsAt =
                duration != null ? now + duration.toNanos() : command.state() == CircuitState.OPEN ? Clock.NEVER : now;
    }

    /** Returns when a timed hold ends, by the wall clock. */
    public Optional<Instant> until() {
        return Optional.ofNullable(command.duration()).map(Instant.ofEpochMilli(givenMillis)::plus);
    }

    public Duration timeLeft(long now) {
        return Duration.ofNanos(Math.max(1, endsAt - Math.max(givenAt, now)));
    }

    String describe() {
        String state = command.state().name().toLowerCase(Locale.ROOT);
        return until().map(end -> "held " + state + " until " + end.truncatedTo(ChronoUnit.SECONDS))
                        .orElse("forced " + state)
                + (command.by() == null ? "" : " by " + command.by())
                + (command.reason() == null || command.reason().isBlank() ? "" : ": " + command.reason());
    }
}
