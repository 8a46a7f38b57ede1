package dev.circuitbreaker.simulation;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.SplittableRandom;

/**
 * A service that answers most calls, from a cold start. Times are in seconds, and latencies are lognormal.
 *
 * @param burst how many calls arrive together
 * @param outage how long all calls fail after the first minute; refusals then count from its end
 */
record HealthyService(
        double rate,
        int burst,
        double errors,
        double successLatency,
        double sigma,
        double errorLatency,
        double outage) {
    private static final double OUTAGE_FROM = 60;

    /** Draws a service: 1 to 2,000 calls a second, half of them in bursts, a third after an outage. */
    static HealthyService random(long seed) {
        SplittableRandom random = new SplittableRandom(seed);
        double rate = Sim.logUniform(random, 1, 2000);
        return new HealthyService(
                rate,
                random.nextBoolean() ? 1 : (int) Sim.logUniform(random, 2, Math.min(500, 5 * rate)),
                random.nextInt(4) == 0 ? 0 : random.nextDouble(1 / 3.0),
                Sim.logUniform(random, 0.002, 3),
                random.nextDouble(0.1, 1.2),
                Sim.logUniform(random, 0.001, 10),
                random.nextInt(3) == 0 ? Sim.logUniform(random, 1, 60) : 0);
    }

    /** Returns ten minutes of its traffic, after any outage. */
    Trace trace(long seed) {
        SplittableRandom random = new SplittableRandom(~seed);
        double from = outage > 0 ? OUTAGE_FROM + outage : 0;
        List<Trace.Call> calls = new ArrayList<>();
        for (double now = 0; now < from + 600; now += random.nextExponential() * burst / rate) {
            double p = now >= OUTAGE_FROM && now < from ? 1 : errors;
            for (int i = 0; i < burst; i++) {
                boolean fails = random.nextDouble() < p;
                double takes = (fails ? errorLatency : successLatency) * Math.exp(sigma * random.nextGaussian());
                calls.add(new Trace.Call(now, now + takes, Trace.reply(fails), p, now >= from));
            }
        }
        return new Trace(calls);
    }

    @Override
    public String toString() {
        return String.format(
                Locale.ROOT,
                "%.0f calls/s in bursts of %d, %.0f%% errors that take %.3f s, successes %.3f s, sigma %.1f, outage %.0f s",
                rate,
                burst,
                100 * errors,
                errorLatency,
                successLatency,
                sigma,
                outage);
    }
}
