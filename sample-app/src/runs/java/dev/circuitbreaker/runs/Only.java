package dev.circuitbreaker.runs;

import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** Which rows to run, as in {@code ours,none,stale}. Where no protection, start or case is named, all of them run. */
public final class Only {
    private final List<String> named;
    private final List<List<String>> kinds;

    /** Takes words with commas between them, or {@code all}, and the cases that the program has. */
    public Only(String words, List<String> cases) {
        named = words.equals("all") ? List.of() : List.of(words.split(",", -1));
        kinds = List.of(List.of("ours", "none", "resilience4j"), List.of("warm", "cold"), cases);
        if (!kinds.stream().flatMap(List::stream).toList().containsAll(named)) {
            throw new IllegalArgumentException("only takes words from " + kinds + ", not '" + words + "'");
        }
    }

    /** Whether the protection, start or case of this name is to run. */
    public boolean has(String name) {
        String word = name.toLowerCase(Locale.ROOT);
        return named.contains(word)
                || kinds.stream().anyMatch(kind -> kind.contains(word) && Collections.disjoint(kind, named));
    }

    /** For each start that is to run, whether it is cold. */
    public List<Boolean> coldStarts() {
        return Stream.of(false, true).filter(cold -> has(start(cold))).toList();
    }

    /** Names a start. */
    public static String start(boolean cold) {
        return cold ? "cold" : "warm";
    }
}
