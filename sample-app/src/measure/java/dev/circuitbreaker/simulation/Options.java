package dev.circuitbreaker.simulation;

import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** What to run: the names of measures, and options such as {@code count=4} or {@code contenders=adaptive,none}. */
final class Options {
    private static final List<String> KEYS = List.of("measures", "contenders", "show", "families", "first", "count");

    private final Map<String, String> given = new HashMap<>();

    /** The first is the one whose details are shown. */
    final List<Contender> contenders;

    /** How many of the worst cases to show, for each family of random situations. */
    final int show;

    /** Matches the whole name of each family or named scenario to run. Random overloads and services are "random". */
    private final Pattern families;

    /** No rule was tuned on the default. Tune on lower seeds, or move it on. */
    private final int first;

    /** Zero leaves each table its usual number of seeds. */
    private final int count;

    Options(String[] arguments) {
        for (String argument : arguments) {
            String[] pair = (argument.contains("=") ? argument : "measures=" + argument).split("=", 2);
            if (!KEYS.contains(pair[0])) {
                throw new IllegalArgumentException(pair[0] + " is no option. Choose from " + KEYS);
            }
            given.merge(pair[0], pair[1], (earlier, later) -> earlier + "," + later);
        }
        contenders = named("contenders", "adaptive default none resilience4j bulkhead aimd", Contender.BY_OPTION);
        show = number("show", 0, 0);
        families = Pattern.compile(text("families", ".*"));
        first = number("first", 800_001, 0);
        count = number("count", 0, 1);
    }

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

    <T> List<T> named(String option, String usual, Map<String, T> choices) {
        List<String> names = List.of(text(option, usual).split("[, ]+", -1));
        if (!choices.keySet().containsAll(names)) {
            throw new IllegalArgumentException(
                    option + " is " + names + ". Choose from " + new TreeSet<>(choices.keySet()));
        }
        return names.stream().map(choices::get).toList();
    }

    private int number(String option, int usual, int least) {
        String text = text(option, "");
        if (text.isEmpty()) {
            return usual;
        }
        if (!text.matches("\\d{1,9}") || Integer.parseInt(text) < least) {
            throw new IllegalArgumentException(option + " is " + text + ". Give a whole number from " + least);
        }
        return Integer.parseInt(text);
    }

    private String text(String option, String usual) {
        String text = given.getOrDefault(option, "").strip();
        return text.isEmpty() ? usual : text;
    }
}
