package dev.circuitbreaker.measure;

import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** Which rows to run, as in {@code ours none stale}. Where no protection, start or case is named, all of them run. */
public final class Only {
    private final List<String> named;
    private final List<List<String>> kinds;
    private final List<String> numbers;

    /** Takes a program's arguments, and the cases that it has. */
    public Only(String[] arguments, List<String> cases) {
        numbers = Stream.of(arguments).filter(word -> word.matches("\\d{1,9}")).toList();
        named = Stream.of(arguments).filter(word -> !numbers.contains(word)).toList();
        kinds = List.of(List.of("ours", "none", "resilience4j"), List.of("warm", "cold"), cases);
        if (!kinds.stream().flatMap(List::stream).toList().containsAll(named)) {
            throw new IllegalArgumentException("Choose words from " + kinds + ", not " + named);
        }
    }

    /** How long the trouble lasts: the number among the arguments, if there is one. */
    public int seconds(int usual, int least, int most) {
        int seconds = numbers.isEmpty() ? usual : Integer.parseInt(numbers.get(0));
        if (numbers.size() > 1 || seconds < least || seconds > most) {
            throw new IllegalArgumentException("Give one number of seconds, from " + least + " to " + most);
        }
        return seconds;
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
