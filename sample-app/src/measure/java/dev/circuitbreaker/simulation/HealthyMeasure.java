package dev.circuitbreaker.simulation;

import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/** The share of healthy traffic that is refused. */
final class HealthyMeasure {
    private static final int SEEDS = 20;
    private static final int RANDOM_SERVICES = 500;

    private record Run(int seed, List<Double> refused) {}

    private HealthyMeasure() {}

    static void print(Options options) {
        List<HealthyTraffic> named = options.wanted(HealthyTraffic.ALL, HealthyTraffic::description);
        if (named.isEmpty() && !options.wants("random")) {
            return;
        }
        Table.header("Healthy traffic refused", options.contenders.stream().map(Contender::name));
        for (HealthyTraffic traffic : named) {
            printMean(
                    traffic.description(),
                    options.namedSeeds(SEEDS)
                            .mapToObj(seed -> run(seed, traffic.trace().apply(seed), options))
                            .toList());
        }
        if (options.wants("random")) {
            List<Run> runs = options.randomSeeds(RANDOM_SERVICES)
                    .mapToObj(seed -> run(seed, HealthyService.random(seed).trace(seed), options))
                    .sorted(Comparator.comparingDouble(run -> -run.refused.get(0)))
                    .toList();
            printMean(runs.size() + " random services, the mean", runs);
            runs.stream()
                    .limit(Math.max(1, options.show))
                    .forEach(run -> printMean(
                            "Worst for the first, seed " + run.seed + ": " + HealthyService.random(run.seed),
                            List.of(run)));
        }
    }

    private static Run run(int seed, Trace trace, Options options) {
        return new Run(
                seed, options.contenders.stream().map(trace::percentRefused).toList());
    }

    private static void printMean(String name, List<Run> runs) {
        double[] means = IntStream.range(0, runs.get(0).refused.size())
                .mapToDouble(i -> runs.stream()
                        .mapToDouble(run -> run.refused.get(i))
                        .average()
                        .orElseThrow())
                .toArray();
        Table.row(name, Table.cells("%.2f%%", means));
    }
}
