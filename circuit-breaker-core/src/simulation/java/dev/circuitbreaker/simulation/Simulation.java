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
import java.util.concurrent.ConcurrentHashMap;
import java.util.logging.Level;
import java.util.logging.Logger;
import java.util.stream.Collectors;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Writes the plot to the file that the first argument names, and prints in Markdown the tables that the others name. */
public final class Simulation {
    private static final int SEEDS = 20;
    private static final int OVERLOAD_SEEDS = 3;
    private static final int RANDOM_HEALTHY = 500;
    private static final int RANDOM_OVERLOADS = 60;
    /** The rule was tuned on random services with lower seeds. Move this on if you tune on these. */
    private static final int FIRST_SEED = Integer.getInteger("seed", 200_001);

    private static final Map<List<Object>, Long> ORACLE = new ConcurrentHashMap<>();

    private Simulation() {}

    public static void main(String[] args) throws IOException {
        Logger.getLogger("").setLevel(Level.OFF);
        Files.writeString(Path.of(args[0]), Plot.of(Overload.STANDARD.get(0)));
        for (String name : List.of(args).subList(1, args.length)) {
            switch (name) {
                case "healthy" -> healthy();
                case "overload" -> {
                    goodput("Goodput, %", Overload.STANDARD);
                    goodput("Varied", Overload.VARIED);
                    randomOverloads();
                }
                case "decisions" -> {
                    table("Wrong decisions", Scenario.STANDARD);
                    table("Partial hangs", Scenario.PARTIAL_HANGS);
                    table("Held out", Scenario.HELD_OUT);
                }
                default -> throw new IllegalArgumentException("Choose from healthy, overload and decisions");
            }
        }
    }

    private static void goodput(String title, List<Overload> scenarios) {
        header(title, scenarios.stream().map(Overload::name), "mean", "database p99");
        for (Contender contender : List.of(
                Contender.ADAPTIVE,
                Contender.NONE,
                Contender.ours("default", CircuitBreakerConfig.defaults()),
                Contender.THEIR_DEFAULTS,
                Contender.theirsWithBulkhead(25),
                Contender.AIMD,
                Contender.GRADIENT,
                Contender.VEGAS)) {
            double[] scores = scenarios.parallelStream()
                    .mapToDouble(it -> goodput(it, contender, OVERLOAD_SEEDS))
                    .toArray();
            Overload database = scenarios.stream()
                    .max(Comparator.comparingDouble(Overload::timeout))
                    .orElseThrow();
            double wait = IntStream.rangeClosed(1, OVERLOAD_SEEDS)
                    .mapToDouble(seed -> new OverloadRun(database, contender, seed).slowWait() / OVERLOAD_SEEDS)
                    .sum();
            System.out.printf(
                    Locale.ROOT, "| %s | %s | %.1f | %.1f s |%n", contender.name(), cells(scores), mean(scores), wait);
        }
    }

    private static double goodput(Overload scenario, Contender contender, int seeds) {
        return IntStream.rangeClosed(1, seeds)
                .mapToDouble(seed -> 100.0
                        / seeds
                        * new OverloadRun(scenario, contender, seed).servedCallers()
                        / ORACLE.computeIfAbsent(
                                List.of(scenario, seed),
                                unused -> new OverloadRun(scenario, null, seed).servedCallers()))
                .sum();
    }

    private static void randomOverloads() {
        header(RANDOM_OVERLOADS + " random overloads", Stream.of(), "mean", "worst");
        for (Contender contender : List.of(Contender.ADAPTIVE, Contender.theirsWithBulkhead(25), Contender.AIMD)) {
            double[] scores = IntStream.range(FIRST_SEED, FIRST_SEED + RANDOM_OVERLOADS)
                    .parallel()
                    .mapToDouble(seed -> goodput(Overload.random(seed), contender, 1))
                    .sorted()
                    .toArray();
            System.out.printf(Locale.ROOT, "| %s | %.1f | %.0f |%n", contender.name(), mean(scores), scores[0]);
        }
    }

    private static void header(String title, Stream<String> columns, String... more) {
        List<String> names = Stream.concat(columns, Stream.of(more)).toList();
        System.out.println(
                "\n| " + title + " | " + String.join(" | ", names) + " |\n|---|" + "--:|".repeat(names.size()));
    }

    private static double mean(double[] values) {
        return DoubleStream.of(values).average().orElseThrow();
    }

    private static String cells(double... values) {
        return DoubleStream.of(values)
                .mapToObj(value -> String.format(Locale.ROOT, "%,.0f", value))
                .collect(Collectors.joining(" | "));
    }

    private static void table(String title, List<Scenario> scenarios) {
        List<Contender> named = List.of(
                Contender.NONE,
                Contender.ours("default", CircuitBreakerConfig.defaults()),
                Contender.ADAPTIVE,
                Contender.THEIR_DEFAULTS,
                Contender.AIMD);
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
        header(title, scenarios.stream().map(Scenario::name), "sum");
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
        System.out.println("| " + name + " | " + cells(scores) + " | "
                + cells(DoubleStream.of(scores).sum()) + " |");
    }

    private static void healthy() {
        header("Healthy traffic", Stream.of(), "Refused by `adaptive`");
        for (HealthyTraffic traffic : HealthyTraffic.ALL) {
            double[] refused = IntStream.rangeClosed(1, SEEDS)
                    .parallel()
                    .mapToDouble(seed -> refused(traffic.trace().apply(seed)))
                    .toArray();
            System.out.printf(Locale.ROOT, "| %s | %.2f%% |%n", traffic.description(), mean(refused));
        }
        double[] refused = IntStream.range(FIRST_SEED, FIRST_SEED + RANDOM_HEALTHY)
                .parallel()
                .mapToDouble(seed -> refused(HealthyService.random(seed).trace(seed)))
                .toArray();
        int worst = IntStream.range(0, refused.length)
                .boxed()
                .max(Comparator.comparingDouble(i -> refused[i]))
                .orElseThrow();
        System.out.printf(Locale.ROOT, "| %d random services, the mean | %.2f%% |%n", refused.length, mean(refused));
        System.out.printf(
                Locale.ROOT,
                "| The worst of them: %s | %.2f%% |%n",
                HealthyService.random(FIRST_SEED + worst),
                refused[worst]);
    }

    private static double refused(Trace trace) {
        return trace.percentRefused(trace.replay(Contender.ADAPTIVE));
    }
}
