package dev.circuitbreaker.spring.fleet;

import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.core.Command;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;

/**
 * A command as the fleet has it.
 *
 * @param json the stored record, kept to put it back if Redis loses it
 * @param seq its place in the order of this name's commands
 * @param givenAt when it was given, by this JVM's {@link System#nanoTime()}
 * @param readAt when it was read, by the same clock
 * @param command with the time that the hold had left when it was read
 * @param ended whether it is a hold that had run out
 */
record StoredCommand(String name, String json, long seq, long givenAt, long readAt, Command command, boolean ended) {
    /** Reads a row of the script's answer. An unreadable one is an {@link IllegalArgumentException}. */
    static StoredCommand of(List<String> row) {
        if (row.size() == 2) {
            throw new IllegalArgumentException("it is corrupt, or of a newer version");
        }
        Long left = row.get(5).isEmpty() ? null : Long.valueOf(row.get(5));
        long now = System.nanoTime();
        return new StoredCommand(
                row.get(0),
                row.get(1),
                Long.parseLong(row.get(2)),
                now - TimeUnit.MILLISECONDS.toNanos(Long.parseLong(row.get(3))),
                now,
                new Command(
                        CircuitState.valueOf(row.get(4)),
                        left == null ? null : Duration.ofMillis(Math.max(1, left)),
                        row.get(6),
                        row.get(7).isEmpty() ? null : row.get(7)),
                left != null && left <= 0);
    }

    boolean holds() {
        return !ended && (command.state() == CircuitState.OPEN || command.duration() != null);
    }

    /** Returns what is left of the hold now, unless it has run out or never was one. */
    Optional<Command> remainder() {
        Duration duration = command.duration();
        if (!holds() || duration == null) {
            return holds() ? Optional.of(command) : Optional.empty();
        }
        return Optional.of(duration.minusNanos(System.nanoTime() - readAt))
                .filter(left -> left.compareTo(Duration.ZERO) > 0)
                .map(left -> new Command(command.state(), left, command.reason(), command.by()));
    }
}
