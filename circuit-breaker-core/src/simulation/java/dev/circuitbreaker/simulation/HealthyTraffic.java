package dev.circuitbreaker.simulation;

import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;

/** Five minutes of a service that is fine, under traffic that could be mistaken for a hang. */
enum HealthyTraffic {
    BURSTS("Bursts of 200 calls at once, about every 2 s") {
        @Override
        double gap(SplittableRandom random, int call) {
            return call % 200 == 0 ? 2 * random.nextExponential() : 1e-6;
        }
    },
    MIXED("A tenth of the calls 100 times slower") {
        @Override
        double median(SplittableRandom random, double now) {
            return random.nextDouble() < 0.1 ? 5 : 0.05;
        }
    },
    SLOW_BATCHES("Only such slow calls, for 10 s in each minute") {
        @Override
        double median(SplittableRandom random, double now) {
            return now % 60 >= 50 ? 5 : 0.05;
        }
    },
    RISE_10("Latency rises tenfold and stays") {
        @Override
        double median(SplittableRandom random, double now) {
            return now < 100 ? 0.05 : 0.5;
        }
    },
    RISE_40("Latency rises fortyfold and stays") {
        @Override
        double median(SplittableRandom random, double now) {
            return now < 100 ? 0.05 : 2;
        }
    },
    PAUSES("This JVM pauses for 5 s in each minute") {
        @Override
        double noticed(double time) {
            return time % 60 >= 55 ? Math.ceil(time / 60) * 60 : time;
        }
    };

    final String description;

    HealthyTraffic(String description) {
        this.description = description;
    }

    double gap(SplittableRandom random, int call) {
        return random.nextExponential() / 100;
    }

    double median(SplittableRandom random, double now) {
        return 0.05;
    }

    /** Returns when the JVM gets to see something that happens at this time. */
    double noticed(double time) {
        return time;
    }

    Trace trace(long seed) {
        SplittableRandom random = new SplittableRandom(seed);
        List<Trace.Call> calls = new ArrayList<>();
        for (double now = 0; now < 300; now += gap(random, calls.size())) {
            double start = noticed(now);
            double end = noticed(start + Scenario.lognormal(random, median(random, now)));
            calls.add(new Trace.Call(start, end, random.nextDouble() < 0.005, 0.005));
        }
        return new Trace(calls);
    }
}
