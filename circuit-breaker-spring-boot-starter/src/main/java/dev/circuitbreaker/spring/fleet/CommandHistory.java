package dev.circuitbreaker.spring.fleet;

import dev.circuitbreaker.core.CircuitBreakerSnapshot;
import dev.circuitbreaker.core.Command;
import dev.circuitbreaker.core.StateChange;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Finds commands in a breaker's history. Those given in code never pass through the fleet, and show only there. */
final class CommandHistory {
    private static final Pattern COMMAND =
            Pattern.compile("(?:forced \\w+|(held) \\w+ until \\S+?Z)(.*)", Pattern.DOTALL);

    private CommandHistory() {}

    /** Returns the entry of the latest command. */
    static Optional<StateChange> latest(CircuitBreakerSnapshot seen) {
        return seen.history().stream()
                .filter(change -> COMMAND.matcher(change.reason()).matches())
                .findFirst();
    }

    static boolean isTimed(StateChange entry) {
        Matcher words = COMMAND.matcher(entry.reason());
        return words.matches() && words.group(1) != null;
    }

    /** Returns whether the entry records this command, or one with the same state, author and reason. */
    static boolean records(StateChange entry, Command command) {
        Matcher words = COMMAND.matcher(entry.reason());
        String reason = command.reason();
        return words.matches()
                && entry.to() == command.state()
                && (words.group(1) != null) == (command.duration() != null)
                && words.group(2)
                        .equals((command.by() == null ? "" : " by " + command.by())
                                + (reason == null || reason.isBlank() ? "" : ": " + reason));
    }
}
