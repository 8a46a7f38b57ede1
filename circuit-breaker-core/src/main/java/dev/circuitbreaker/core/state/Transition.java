package dev.circuitbreaker.core.state;

import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.core.Command;
import dev.circuitbreaker.core.StateChange;
import dev.circuitbreaker.core.util.Log;
import dev.circuitbreaker.core.util.Text;
import java.lang.System.Logger.Level;
import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A change, or a command that changed nothing. */
record Transition(
        String name,
        Optional<String> key,
        CircuitState from,
        CircuitState to,
        String reason,
        Instant at,
        long count,
        boolean failedRecovery,
        Level level,
        @Nullable Command command)
        implements StateChange {

    static Transition between(
            Phase from, Phase to, BreakerGroup group, @Nullable String key, @Nullable Command command) {
        boolean byItself = !(from instanceof Held || to instanceof Held);
        boolean failedRecovery = byItself && from.state == CircuitState.HALF_OPEN && to.state == CircuitState.OPEN;
        boolean withinOutage = failedRecovery || (byItself && to.state == CircuitState.HALF_OPEN);
        // The adaptive rule may probe often. Of a key, only the start and the end of its own trouble are news.
        boolean keysOwn = (byItself && from instanceof Closed && to.state == CircuitState.OPEN)
                || (to instanceof Closed && from.state != to.state);
        boolean routine =
                key != null ? !keysOwn : withinOutage && group.config().isAdaptive();
        Level level = routine ? Level.DEBUG : to.state == CircuitState.OPEN ? Level.WARNING : Level.INFO;
        return new Transition(
                group.name,
                Optional.ofNullable(key),
                from.state,
                to.state,
                to.reason,
                to.began(),
                1,
                failedRecovery,
                level,
                command);
    }

    Transition times(long folded) {
        return new Transition(name, key, from, to, reason, at, folded, failedRecovery, level, command);
    }

    String subject() {
        return Log.subject(name, key.orElse(null));
    }

    String describe() {
        return subject() + (from == to ? " stays " : " " + from + " -> ") + to + ": " + Text.oneLine(reason);
    }
}
