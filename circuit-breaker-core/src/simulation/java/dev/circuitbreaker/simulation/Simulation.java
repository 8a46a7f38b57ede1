package dev.circuitbreaker.simulation;

import dev.circuitbreaker.core.CircuitBreakerConfig;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.logging.Level;
import java.util.logging.Logger;
import java.util.stream.Collectors;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Prints the tables in Markdown, and writes the plot to the file that the first argument names. */
public final class Simulation {
    private static final int SEEDS = 20;

    private Simulation() {}

    public static void main(String[] args) throws IOException {
        Logger.getLogger("").setLevel(Level.OFF);
        table("Wrong decisions", Scenario.STANDARD);
        table("Held out", Scenario.HELD_OUT);
        healthy();
        Files.writeString(Path.of(args[0]), Plot.of(List.of(Contender.ADAPTIVE, Contender.THEIR_DEFAULTS)));
    }

    private static void table(String title, List<Scenario> scenarios) {
        List<Contender> named = List.of(
                Contender.NONE,
                Contender.ours("default", CircuitBreakerConfig.defaults()),
                Contender.ours("aggressive", CircuitBreakerConfig.aggressive()),
                Contender.ours("lenient", CircuitBreakerConfig.lenient()),
                Contender.ADAPTIVE,
                Contender.THEIR_DEFAULTS);
        List<Contender> grid = Contender.theirGrid();
        Map<Contender, double[]> scores = new HashMap<>();
        Stream.concat(named.stream(), grid.stream())
                .forEach(contender -> scores.put(contender, new double[scenarios.size()]));
        for (int column = 0; column < scenarios.size(); column++) {
            for (int seed = 1; seed <= SEEDS; seed++) {
                Trace trace = scenarios.get(column).trace(seed);
                int at = column;
                scores.entrySet().parallelStream()
                        .forEach(score ->
                                score.getValue()[at] += trace.wrongDecisions(trace.replay(score.getKey())) / SEEDS);
            }
        }
        System.out.println("\n| " + title + " | "
                + scenarios.stream().map(Scenario::name).collect(Collectors.joining(" | ")) + " | sum |");
        System.out.println("|---|" + "--:|".repeat(scenarios.size() + 1));
        named.forEach(contender -> row(contender.name(), scores.get(contender)));
        Contender best = Collections.min(
                grid,
                Comparator.comparingDouble(
                        contender -> DoubleStream.of(scores.get(contender)).sum()));
        row("Resilience4j, best single setting (" + best.name() + ")", scores.get(best));
        row(
                "Resilience4j, best setting for each scenario",
                IntStream.range(0, scenarios.size())
                        .mapToDouble(column -> grid.stream()
                                .mapToDouble(contender -> scores.get(contender)[column])
                                .min()
                                .orElseThrow())
                        .toArray());
    }

    private static void row(String name, double[] scores) {
        DoubleStream withSum = DoubleStream.concat(
                DoubleStream.of(scores), DoubleStream.of(DoubleStream.of(scores).sum()));
        System.out.println("| " + name + " | "
                + withSum.mapToObj(score -> String.format(Locale.ROOT, "%,.0f", score))
                        .collect(Collectors.joining(" | "))
                + " |");
    }

    private static void healthy() {
        System.out.println("\n| Healthy traffic | Refused by `adaptive` |\n|---|--:|");
        for (HealthyTraffic traffic : HealthyTraffic.values()) {
            double refused = IntStream.rangeClosed(1, SEEDS)
                    .mapToObj(traffic::trace)
                    .mapToDouble(trace -> trace.percentRefused(trace.replay(Contender.ADAPTIVE)))
                    .average()
                    .orElseThrow();
            System.out.printf(Locale.ROOT, "| %s | %.3f%% |%n", traffic.description, refused);
        }
    }
}
