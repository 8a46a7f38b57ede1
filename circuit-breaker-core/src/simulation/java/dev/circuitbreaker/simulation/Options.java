package dev.circuitbreaker.simulation;

import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** What to run, from system properties. An empty one has its default. Lists are separated by commas or spaces. */
final class Options {
    /** The first is the one whose details are shown. */
    final List<Contender> contenders =
            named("contenders", "adaptive none resilience4j bulkhead aimd", Contender.BY_OPTION);

    /** How many of the worst cases to show, for each family of random situations. */
    final int show = number("show", 0, 0);

    /** Matches the whole name of each family or named scenario to run. Random overloads and services are "random". */
    private final Pattern families = Pattern.compile(text("families", ".*"));

    /** No rule was tuned on the default. Tune on lower seeds, or move it on. */
    private final int first = number("first", 600_001, 0);

    /** Zero leaves each table its usual number of seeds. */
    private final int count = number("count", 0, 1);

    boolean wants(String name) {
        return families.matcher(name).matches();
    }

    <T> List<T> wanted(Collection<T> all, Function<T, String> name) {
        return all.stream().filter(each -> wants(name.apply(each))).toList();
    }

    /** The seeds from which whole cases are drawn. */
    IntStream randomSeeds(int usual) {
        return IntStream.range(first, first + (count == 0 ? usual : count)).parallel();
    }

    /** The seeds of a named scenario, which always start at one. {@code count} can only make them fewer. */
    IntStream namedSeeds(int usual) {
        return IntStream.rangeClosed(1, count == 0 ? usual : Math.min(usual, count))
                .parallel();
    }

    static <T> List<T> named(String option, String usual, Map<String, T> choices) {
        List<String> names = List.of(text(option, usual).split("[, ]+", -1));
        if (!choices.keySet().containsAll(names)) {
            throw new IllegalArgumentException(
                    "-D" + option + " is " + names + ". Choose from " + new TreeSet<>(choices.keySet()));
        }
        return names.stream().map(choices::get).toList();
    }

    private static int number(String option, int usual, int least) {
        String text = text(option, "");
        if (text.isEmpty()) {
            return usual;
        }
        if (!text.matches("\\d{1,9}") || Integer.parseInt(text) < least) {
            throw new IllegalArgumentException("-D" + option + " is " + text + ". Give a whole number from " + least);
        }
        return Integer.parseInt(text);
    }

    private static String text(String option, String usual) {
        String text = System.getProperty(option, "").strip();
        return text.isEmpty() ? usual : text;
    }
}
