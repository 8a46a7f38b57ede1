package dev.circuitbreaker.simulation;

import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/** The wrong decisions in each {@link Scenario}. */
final class DecisionsMeasure {
    private static final int SEEDS = 20;

    private DecisionsMeasure() {}

    static void print(Options options) {
        print(
                options,
                options.contenders,
                scores -> scores.forEach((contender, row) -> printRow(contender.name(), row)));
    }

    /** Chooses Resilience4j's settings with hindsight. It takes far longer than the other contenders together. */
    static void printTunedResilience4j(Options options) {
        print(options, Contender.resilience4jGrid(), scores -> {
            Contender best = Collections.min(
                    scores.keySet(),
                    Comparator.comparingDouble(
                            each -> DoubleStream.of(scores.get(each)).sum()));
            printRow("Resilience4j, best single setting (" + best.name() + ")", scores.get(best));
            double[] least = IntStream.range(0, scores.get(best).length)
                    .mapToDouble(i -> scores.values().stream()
                            .mapToDouble(row -> row[i])
                            .min()
                            .orElseThrow())
                    .toArray();
            printRow("Resilience4j, best setting for each scenario", least);
        });
    }

    private static void print(Options options, List<Contender> contenders, Consumer<Map<Contender, double[]>> rows) {
        for (var table : List.of(
                Map.entry("Wrong decisions", Scenario.STANDARD),
                Map.entry("Partial hangs", Scenario.PARTIAL_HANGS),
                Map.entry("Held out", Scenario.HELD_OUT))) {
            List<Scenario> scenarios = options.wanted(table.getValue(), Scenario::name);
            if (!scenarios.isEmpty()) {
                Table.header(table.getKey(), scenarios.stream().map(Scenario::name), "sum");
                rows.accept(
                        scores(scenarios, contenders, options.namedSeeds(SEEDS).toArray()));
            }
        }
    }

    private static Map<Contender, double[]> scores(List<Scenario> scenarios, List<Contender> contenders, int[] seeds) {
        Map<Contender, double[]> scores = new LinkedHashMap<>();
        contenders.forEach(contender -> scores.put(contender, new double[scenarios.size()]));
        IntStream.range(0, scenarios.size()).parallel().forEach(column -> {
            for (int seed : seeds) {
                Trace trace = scenarios.get(column).trace(seed);
                scores.forEach((contender, row) -> row[column] += trace.wrongDecisions(contender) / seeds.length);
            }
        });
        return scores;
    }

    private static void printRow(String name, double[] scores) {
        Table.row(
                name,
                Table.cells("%,.0f", scores),
                Table.cells("%,.0f", DoubleStream.of(scores).sum()));
    }
}
