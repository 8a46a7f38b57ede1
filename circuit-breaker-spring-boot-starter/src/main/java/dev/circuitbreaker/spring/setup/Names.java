package dev.circuitbreaker.spring.setup;

import java.util.Collection;
import java.util.Comparator;
import java.util.Locale;
import java.util.Optional;
import java.util.function.ToIntFunction;
import java.util.stream.IntStream;

/** Internal. Compares names as people type them. */
public final class Names {
    private Names() {}

    /** Returns the form in which spellings of one name are equal: no case, {@code -} or {@code _}. */
    public static String relaxed(String name) {
        return name.toLowerCase(Locale.ROOT).replace("-", "").replace("_", "");
    }

    /** Returns the candidate nearest to {@code name}, if it is within two edits. */
    public static Optional<String> nearMiss(String name, Collection<String> candidates) {
        ToIntFunction<String> distance = candidate -> edits(relaxed(name), relaxed(candidate));
        return candidates.stream()
                .filter(candidate -> distance.applyAsInt(candidate) <= 2)
                .min(Comparator.comparingInt(distance));
    }

    private static int edits(String from, String to) {
        int[] row = IntStream.rangeClosed(0, to.length()).toArray();
        for (int i = 1; i <= from.length(); i++) {
            int diagonal = row[0]++;
            for (int j = 1; j <= to.length(); j++) {
                int replace = diagonal + (from.charAt(i - 1) == to.charAt(j - 1) ? 0 : 1);
                diagonal = row[j];
                row[j] = Math.min(replace, Math.min(row[j], row[j - 1]) + 1);
            }
        }
        return row[to.length()];
    }
}
