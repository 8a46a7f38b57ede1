package dev.circuitbreaker.core.state;

import java.util.List;
import java.util.stream.Stream;

/** A breaker's latest changes, newest first, as an immutable list. */
final class History {
    static final int SIZE = 50;

    private History() {}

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
