package dev.circuitbreaker.simulation;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Random situations. A case's score is the requests served, as a percentage of the best of no breaker and a few fixed caps. It
 * is harmed if the contender serves fewer than no breaker does, by over 5% of all requests.
 */
final class SituationsMeasure {
    private static final int SEEDS = 40;
    private static final double HARMED = 5;

    /** One case, with the requests that each contender served. */
    private record Case(int seed, String situation, long offered, long unguarded, long best, List<Long> served) {
        double score(int contender) {
            return Math.min(100, 100.0 * served.get(contender) / best);
        }

        double harm(int contender) {
            return 100.0 * (unguarded - served.get(contender)) / offered;
        }
    }

    private record Family(String name, Consumer<Situation> trouble) {
        Case judge(int seed, List<Contender> contenders) {
            Situation none = play(seed, Contender.NONE);
            long best = none.allCanBeRight ? none.sim.offered : none.sim.served;
            for (int cap : none.caps) {
                best = Math.max(best, play(seed, Contender.sharedCap(cap)).sim.served);
            }
            return new Case(
                    seed,
                    none.toString(),
                    none.sim.offered,
                    none.sim.served,
                    best,
                    contenders.stream().map(each -> play(seed, each).sim.served).toList());
        }

        private Situation play(int seed, Contender contender) {
            Situation situation = new Situation(31L * name.hashCode() + 1_000_003L * seed, contender);
            trouble.accept(situation);
            return situation;
        }
    }

    private SituationsMeasure() {}

    static void print(Options options) {
        print("Random situations", Families.ALL, options);
        print("More situations", MoreFamilies.ALL, options);
    }

    private static void print(String title, Map<String, Consumer<Situation>> families, Options options) {
        List<String> names = options.wanted(families.keySet(), name -> name);
        if (names.isEmpty()) {
            return;
        }
        List<Contender> contenders = options.contenders;
        Table.header(
                title + " by family",
                Stream.concat(contenders.stream().map(Contender::name), Stream.of("The first: worst")),
                "harmed",
                "worst harm");
        List<List<Case>> all = new ArrayList<>();
        for (String name : names) {
            Family family = new Family(name, families.get(name));
            List<Case> cases = options.randomSeeds(SEEDS)
                    .mapToObj(seed -> family.judge(seed, contenders))
                    .sorted(Comparator.comparingDouble(each -> each.score(0)))
                    .toList();
            all.add(cases);
            double[] means = IntStream.range(0, contenders.size())
                    .mapToDouble(i -> mean(cases, i))
                    .toArray();
            double worstHarm =
                    cases.stream().mapToDouble(each -> each.harm(0)).max().orElseThrow();
            Table.row(
                    name,
                    Table.cells("%.1f", means),
                    Table.cells("%.1f", cases.get(0).score(0)),
                    "" + harmed(cases, 0),
                    Table.cells("%.1f", worstHarm));
        }
        printSummary(title, contenders, all);
        if (options.show > 0) {
            Table.header("Worst cases of " + contenders.get(0).name(), Stream.of("seed", "score", "harm", "situation"));
            for (int i = 0; i < names.size(); i++) {
                for (Case each : all.get(i).stream().limit(options.show).toList()) {
                    Table.row(
                            names.get(i),
                            "" + each.seed,
                            Table.cells("%.1f", each.score(0), each.harm(0)),
                            each.situation);
                }
            }
        }
    }

    private static void printSummary(String title, List<Contender> contenders, List<List<Case>> families) {
        List<Case> cases = families.stream().flatMap(List::stream).toList();
        Table.header(title + ", " + cases.size() + " cases", Stream.of("mean", "lowest family", "harmed"));
        IntStream.range(0, contenders.size()).forEach(i -> {
            DoubleSummaryStatistics means =
                    families.stream().mapToDouble(family -> mean(family, i)).summaryStatistics();
            Table.row(
                    contenders.get(i).name(),
                    Table.cells("%.1f", means.getAverage(), means.getMin()),
                    Table.cells("%.1f%%", 100.0 * harmed(cases, i) / cases.size()));
        });
    }

    private static double mean(List<Case> cases, int contender) {
        return cases.stream()
                .mapToDouble(each -> each.score(contender))
                .average()
                .orElseThrow();
    }

    private static long harmed(List<Case> cases, int contender) {
        return cases.stream().filter(each -> each.harm(contender) > HARMED).count();
    }
}
