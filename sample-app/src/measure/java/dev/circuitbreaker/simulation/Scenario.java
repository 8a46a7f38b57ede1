package dev.circuitbreaker.simulation;

import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/**
 * Poisson calls with lognormal latency, through a calm spell and then each fault followed by another calm spell.
 *
 * @param latency the median, in seconds
 * @param failureLatency how long a call that fails in a fault takes, or 0 for as long as any other. From a second
 *     up it is a hang, which the client's timeout ends
 */
record Scenario(
        String name,
        double rate,
        double calmP,
        double faultP,
        int faults,
        double shortest,
        double longest,
        double calm,
        double latency,
        double failureLatency) {
    static final List<Scenario> STANDARD = List.of(
            new Scenario("outage", 100, 0.005, 1, 1, 30, 120, 120, 0.05, 0),
            new Scenario("hang", 100, 0.005, 1, 1, 30, 120, 120, 0.05, 5),
            new Scenario("blip", 100, 0.005, 1, 1, 0.5, 3, 120, 0.05, 0),
            new Scenario("flapping", 100, 0.005, 1, 8, 5, 15, 30, 0.05, 0),
            new Scenario("long", 100, 0.005, 1, 1, 600, 1200, 120, 0.05, 0),
            new Scenario("quiet", 0.5, 0.005, 1, 1, 120, 600, 600, 0.05, 0),
            new Scenario("busy", 2000, 0.05, 1, 1, 10, 40, 90, 0.05, 0),
            new Scenario("noisy", 100, 0.005, 0.25, 1, 300, 600, 120, 0.05, 0));

    /** Most calls hang for seconds, while the rest succeed as quickly as ever. */
    static final List<Scenario> PARTIAL_HANGS = List.of(
            new Scenario("95% for 5 s", 100, 0.005, 0.95, 1, 30, 120, 120, 0.05, 5),
            new Scenario("80% for 10 s", 100, 0.005, 0.8, 1, 30, 120, 120, 0.05, 10),
            new Scenario("90% for 30 s, 20/s", 20, 0.005, 0.9, 1, 100, 300, 200, 0.1, 30),
            new Scenario("90% for 2 s, 1000/s", 1000, 0.005, 0.9, 1, 10, 40, 60, 0.02, 2),
            new Scenario("30% for 5 s", 100, 0.005, 0.3, 1, 30, 120, 120, 0.05, 5));

    /** No constant of the adaptive rule was chosen by looking at these. Keep it so. */
    static final List<Scenario> HELD_OUT = List.of(
            new Scenario("slow", 20, 0.01, 1, 2, 30, 200, 200, 1.5, 0),
            new Scenario("fast-fail", 300, 0.02, 1, 2, 5, 60, 60, 0.2, 0.002),
            new Scenario("dirty", 50, 0.2, 0.95, 2, 20, 100, 150, 0.05, 0),
            new Scenario("one-third", 100, 0.005, 0.35, 1, 100, 300, 100, 0.05, 0),
            new Scenario("stutter", 200, 0.002, 1, 15, 0.3, 2, 8, 0.01, 0),
            new Scenario("long hang", 10, 0.01, 1, 1, 100, 400, 300, 0.1, 30),
            new Scenario("trickle", 0.05, 0.02, 1, 2, 600, 3600, 7200, 0.3, 0));

    Trace trace(long seed) {
        SplittableRandom random = new SplittableRandom(seed * 1000 + name.hashCode());
        double[] spells = IntStream.range(0, 2 * faults + 1)
                .mapToDouble(
                        i -> i % 2 == 0 ? calm * random.nextDouble(0.75, 1.25) : random.nextDouble(shortest, longest))
                .toArray();
        List<Trace.Call> calls = new ArrayList<>();
        double now = random.nextExponential() / rate;
        double spellEnd = 0;
        for (int i = 0; i < spells.length; i++) {
            boolean fault = i % 2 == 1;
            double p = fault ? faultP : calmP;
            for (spellEnd += spells[i]; now < spellEnd; now += random.nextExponential() / rate) {
                boolean fails = random.nextDouble() < p;
                boolean fixed = fault && fails && failureLatency > 0;
                double takes = fixed ? failureLatency : Sim.lognormal(random, latency);
                Service.Reply reply = fixed && failureLatency >= 1 ? Service.Reply.TIMEOUT : Trace.reply(fails);
                calls.add(new Trace.Call(now, now + takes, reply, p, true));
            }
        }
        return new Trace(calls);
    }
}
