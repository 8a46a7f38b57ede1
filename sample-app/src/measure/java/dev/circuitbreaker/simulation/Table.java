package dev.circuitbreaker.simulation;

import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.DoubleStream;
import java.util.stream.Stream;

/** Prints Markdown tables, a row at a time. */
final class Table {
    private static boolean used;

    private Table() {}

    static boolean isUnused() {
        return !used;
    }

    static void header(String title, Stream<String> columns, String... more) {
        used = true;
        List<String> names = Stream.concat(columns, Stream.of(more)).toList();
        System.out.println(
                "\n| " + title + " | " + String.join(" | ", names) + " |\n|---|" + "--:|".repeat(names.size()));
    }

    static void row(String... cells) {
        System.out.println("| " + String.join(" | ", cells) + " |");
    }

    static String cells(String format, double... values) {
        return DoubleStream.of(values)
                .mapToObj(value -> String.format(Locale.ROOT, format, value))
                .collect(Collectors.joining(" | "));
    }
}
