package dev.circuitbreaker.core.engine;

import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.core.StateChange;
import dev.circuitbreaker.core.util.Log;
import dev.circuitbreaker.core.util.Text;
import java.lang.System.Logger.Level;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** A change of state, or a command that changed nothing. */
record Transition(
        String name,
        Optional<String> key,
        CircuitState from,
        CircuitState to,
        String reason,
        Instant at,
        long count,
        boolean failedRecovery,
        Level level)
        implements StateChange {
    private static final int HISTORY = 50;

    static Transition between(Phase from, Phase to, Gate gate) {
        boolean byItself = from.hold() == null && to.hold() == null;
        boolean troubleBegins = byItself && from.state() == CircuitState.CLOSED && to.state() != CircuitState.CLOSED;
        boolean troubleEnds =
                to.hold() == null && from.state() != CircuitState.CLOSED && to.state() == CircuitState.CLOSED;
        // Of a key, only the start and the end of its own trouble are news. And the adaptive policy may probe often.
        boolean routine = gate.key != null ? !troubleBegins && !troubleEnds : from.number() == to.number();
        Level level =
                routine ? Level.DEBUG : troubleBegins || to.state() == CircuitState.OPEN ? Level.WARNING : Level.INFO;
        boolean failedRecovery = byItself && from.state() == CircuitState.HALF_OPEN && to.state() == CircuitState.OPEN;
        return new Transition(
                gate.service.name,
                Optional.ofNullable(gate.key),
                from.state(),
                to.state(),
                to.reason(),
                Instant.ofEpochMilli(to.sinceMillis()),
                1,
                failedRecovery,
                level);
    }

    /** Failed recoveries in a row fold into one entry, so that a long outage does not push out its own beginning. */
    List<Transition> addedTo(List<Transition> history) {
        boolean again = failedRecovery && history.size() >= 2 && history.get(1).failedRecovery;
        Transition entry =
                again ? new Transition(name, key, from, to, reason, at, history.get(1).count + 1, true, level) : this;
        return Stream.concat(Stream.of(entry), history.stream().skip(again ? 2 : 0))
                .limit(HISTORY)
                .toList();
    }

    String describe() {
        return Log.subject(name, key.orElse(null)) + (from == to ? " stays " : " " + from + " -> ") + to + ": "
                + Text.oneLine(reason);
    }
}
