package dev.circuitbreaker.simulation;

import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.DoubleUnaryOperator;
import java.util.function.LongFunction;

/** Traffic of a service that is fine, which could be mistaken for an outage. Errors take 5 ms unless it says otherwise. */
record HealthyTraffic(String description, LongFunction<Trace> trace) {
    private static final double HOUR = 3600;

    static final List<HealthyTraffic> ALL = List.of(
            service("500 calls/s from a cold start, 20% errors, successes 0.5 s", 500, 0.2, 0.5, 0),
            service("1,000 calls/s, 5% errors, successes 1 s", 1000, 0.05, 1, 0),
            service("1,000 calls/s, 20% errors, successes 0.3 s, after a 5 s outage", 1000, 0.2, 0.3, 5),
            of(
                    "An hourly batch of 500 calls at once, 2% errors",
                    (random, calls) -> {
                        for (int i = 0; i < 24 * 500; i++) {
                            calls.add(call(random, Math.floor(i / 500.0) * HOUR, 0.2, 0.02, true));
                        }
                    }),
            of(
                    "A 20 ms ping every 10 s and an hourly batch of 500 two-second calls: share of the batch",
                    (random, calls) -> {
                        for (int now = 0; now < 3 * HOUR; now += 10) {
                            calls.add(call(random, now, 0.02, 0, false));
                            for (int i = 0; i < 500 && now % HOUR == 1800; i++) {
                                calls.add(call(random, now + 1 + i / 500.0, 2, 0, true));
                            }
                        }
                    }),
            longPolls("Long polls at 5 a second, 0.2 s and 30 s by turns for 20 minutes each: first slow spell", 1, 2),
            longPolls("The same, in the next two hours", 2, 8),
            of("Bursts of 200 calls at once, about every 2 s", (random, calls) -> {
                for (double now = 0; now < 300; now += calls.size() % 200 == 0 ? 2 * random.nextExponential() : 1e-6) {
                    calls.add(call(random, now, 0.05, 0.005, true));
                }
            }),
            steady("A tenth of the calls 100 times slower", (random, now) -> random.nextDouble() < 0.1 ? 5 : 0.05),
            steady("Only such slow calls, for 10 s in each minute", (random, now) -> now % 60 >= 50 ? 5 : 0.05),
            steady("Latency rises tenfold and stays", (random, now) -> now < 100 ? 0.05 : 0.5),
            steady("Latency rises twentyfold and stays", (random, now) -> now < 100 ? 0.05 : 1),
            steady("Latency rises fortyfold and stays", (random, now) -> now < 100 ? 0.05 : 2),
            of("This JVM pauses for 5 s in each minute", (random, calls) -> {
                DoubleUnaryOperator noticed = time -> time % 60 >= 55 ? Math.ceil(time / 60) * 60 : time;
                for (double now = 0; now < 300; now += random.nextExponential() / 100) {
                    double start = noticed.applyAsDouble(now);
                    double end = noticed.applyAsDouble(start + Sim.lognormal(random, 0.05));
                    calls.add(new Trace.Call(start, end, Trace.reply(random.nextDouble() < 0.005), 0.005, true));
                }
            }));

    private static HealthyTraffic service(
            String description, double rate, double errors, double latency, double outage) {
        return new HealthyTraffic(description, new HealthyService(rate, 1, errors, latency, 0.5, 0.005, outage)::trace);
    }

    /** Five minutes at 100 calls a second, with a median latency that depends on the time. */
    private static HealthyTraffic steady(String description, BiFunction<SplittableRandom, Double, Double> median) {
        return of(description, (random, calls) -> {
            for (double now = 0; now < 300; now += random.nextExponential() / 100) {
                calls.add(call(random, now, median.apply(random, now), 0.005, true));
            }
        });
    }

    private static HealthyTraffic longPolls(String description, int fromSpell, int toSpell) {
        return of(description, (random, calls) -> {
            for (double now = 0; now < toSpell * 1200; now += random.nextExponential() / 5) {
                int spell = (int) (now / 1200);
                calls.add(call(random, now, spell % 2 == 0 ? 0.2 : 30, 0, spell >= fromSpell));
            }
        });
    }

    private static HealthyTraffic of(String description, BiConsumer<SplittableRandom, List<Trace.Call>> fill) {
        return new HealthyTraffic(description, seed -> {
            List<Trace.Call> calls = new ArrayList<>();
            fill.accept(new SplittableRandom(seed), calls);
            return new Trace(calls);
        });
    }

    private static Trace.Call call(SplittableRandom random, double now, double median, double errors, boolean counts) {
        boolean fails = random.nextDouble() < errors;
        return new Trace.Call(
                now, now + (fails ? 0.005 : Sim.lognormal(random, median)), Trace.reply(fails), errors, counts);
    }
}
