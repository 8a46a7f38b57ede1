package dev.circuitbreaker.simulation;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.Comparator;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.DoubleStream;
import java.util.stream.Stream;

/** The callers served in an overload, as a percentage of those that an oracle serves. It also draws the plot. */
final class OverloadMeasure {
    private static final int SEEDS = 3;
    private static final int RANDOM_OVERLOADS = 60;
    private static final Map<List<Object>, Long> ORACLE = new ConcurrentHashMap<>();

    private OverloadMeasure() {}

    static void print(Options options) {
        try {
            Files.writeString(Path.of("target", "overload.svg"), Plot.of(Overload.STANDARD.get(0)));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        print("Goodput, %", options.wanted(Overload.STANDARD, Overload::name), options);
        print("Varied", options.wanted(Overload.VARIED, Overload::name), options);
        if (options.wants("random")) {
            Table.header(
                    options.randomSeeds(RANDOM_OVERLOADS).count() + " random overloads", Stream.of("mean", "worst"));
            for (Contender contender : options.contenders) {
                DoubleSummaryStatistics scores = options.randomSeeds(RANDOM_OVERLOADS)
                        .mapToDouble(seed -> goodput(Overload.random(seed), contender, 1))
                        .summaryStatistics();
                Table.row(
                        contender.name(),
                        Table.cells("%.1f", scores.getAverage()),
                        Table.cells("%.0f", scores.getMin()));
            }
        }
    }

    private static void print(String title, List<Overload> scenarios, Options options) {
        if (scenarios.isEmpty()) {
            return;
        }
        Overload patient = Collections.max(scenarios, Comparator.comparingDouble(Overload::timeout));
        Table.header(title, scenarios.stream().map(Overload::name), "mean", patient.name() + " p99");
        for (Contender contender : options.contenders) {
            double[] scores = scenarios.stream()
                    .mapToDouble(scenario -> options.namedSeeds(SEEDS)
                            .mapToDouble(seed -> goodput(scenario, contender, seed))
                            .average()
                            .orElseThrow())
                    .toArray();
            double wait = options.namedSeeds(SEEDS)
                    .mapToDouble(seed -> new OverloadRun(patient, contender, seed).slowWait())
                    .average()
                    .orElseThrow();
            Table.row(
                    contender.name(),
                    Table.cells("%.0f", scores),
                    Table.cells("%.1f", DoubleStream.of(scores).average().orElseThrow()),
                    Table.cells("%.1f s", wait));
        }
    }

    private static double goodput(Overload scenario, Contender contender, int seed) {
        long ideal = ORACLE.computeIfAbsent(
                List.of(scenario, seed), unused -> new OverloadRun(scenario, null, seed).servedCallers());
        return 100.0 * new OverloadRun(scenario, contender, seed).servedCallers() / ideal;
    }
}
