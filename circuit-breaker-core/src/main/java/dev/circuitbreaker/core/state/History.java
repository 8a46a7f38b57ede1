package dev.circuitbreaker.core.state;

import dev.circuitbreaker.core.Command;
import dev.circuitbreaker.core.StateChange;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** A breaker's latest changes, newest first, as an immutable list. */
public final class History {
    static final int SIZE = 50;

    private History() {}

    /** Returns the command that an entry records, unless the breaker changed by itself. */
    public static Optional<Command> commandOf(StateChange entry) {
        return entry instanceof Transition own ? Optional.ofNullable(own.command()) : Optional.empty();
    }

    /** Failed recoveries in a row fold into one entry, so that a long outage does not push out its own beginning. */
    static List<Transition> with(Transition latest, List<Transition> earlier) {
        boolean again =
                latest.failedRecovery() && earlier.size() >= 2 && earlier.get(1).failedRecovery();
        Transition entry = again ? latest.times(earlier.get(1).count() + 1) : latest;
        return Stream.concat(Stream.of(entry), earlier.stream().skip(again ? 2 : 0))
                .limit(SIZE)
                .toList();
    }
}
