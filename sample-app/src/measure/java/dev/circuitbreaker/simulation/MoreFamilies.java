package dev.circuitbreaker.simulation;

import static dev.circuitbreaker.simulation.Services.ANY;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.Consumer;

/** Further kinds of trouble, which are reported apart from the standard {@link Families}. */
final class MoreFamilies {
    static final Map<String, Consumer<Situation>> ALL = new LinkedHashMap<>();

    private MoreFamilies() {}

    static {
        // A firewall has silently dropped a pool's connections. Each hangs one call, and is then replaced.
        ALL.put("blackholed-pool", s -> {
            int[] stale = {(int) s.spread("stale", 5, 50)};
            s.alone();
            s.steady(s.app(s.failing(r -> s.sim.now() > s.start && stale[0]-- > 0, 2 * s.timeout)));
            s.run(2 * s.minute);
        });
        // Many calls fail whatever the load, and an error can take longer than a success.
        ALL.put("slow-errors", s -> {
            double share = s.even("share", 0.3, 0.85);
            double takes = Math.min(s.timeout / 2, s.median * s.spread("takes", 0.5, 10));
            s.steady(s.app(s.failing(r -> s.sim.now() > s.start && r.uniform() < share, takes)));
            s.run(2 * s.minute);
        });
        // All calls come in bursts, to a service with workers to spare.
        ALL.put("bursts", s -> {
            int size = (int) s.spread("burst", 10, 500);
            double every = Math.max(s.spread("every", 2, 40), 3 * s.median);
            Service app = Callers.scored(s.sim, s.app(s.spacious()));
            SplittableRandom random = s.sim.random();
            for (double time = 0; time < s.start + 2 * s.minute; time += every) {
                s.sim.after(time, () -> {
                    for (int i = 0; i < size; i++) {
                        app.call(Service.Request.draw(random), reply -> {});
                    }
                });
            }
            s.run(2 * s.minute);
        });
        // Traffic multiplies and stays so, with workers to spare.
        ALL.put("busier", s -> {
            double most = s.rate * s.spread("times", 2, 15);
            s.traffic(most, time -> time < s.start ? s.rate : most, s.app(s.spacious()));
            s.run(s.minute);
        });
        // Every call fails for a few seconds, then none for twice as long, again and again.
        ALL.put("flapping", s -> {
            double length = s.spread("length", 1, 10);
            s.steady(s.app(s.failing(
                    r -> s.sim.now() > s.start && (s.sim.now() - s.start) % (3 * length) < length, 0.005)));
            s.run(2 * s.minute);
        });
        // Every call that starts within a few seconds hangs.
        ALL.put("short-hang", s -> {
            double length = s.spread("length", 0.5, 10);
            s.steady(s.app(s.failing(r -> s.sim.between(s.start, s.start + length), 2 * s.timeout)));
            s.run(s.minute);
        });
        // The service slows down gradually for a minute and stays so, with workers to spare.
        ALL.put("drift", s -> {
            double times = s.spread("times", 2, 40);
            s.steady(s.app(Services.spacious(s.sim, r -> s.work(r) / Math.pow(times, 1 - s.progress(s.minute)))));
            s.run(2 * s.minute);
        });
        // Traffic grows gradually for two minutes, to more than the workers can answer, and stays so.
        ALL.put("ramp", s -> {
            double most = s.capacity * s.even("load", 1.1, 2);
            s.capsNearWorkers();
            s.traffic(most, time -> s.rate + (most - s.rate) * s.progress(2 * s.minute), s.app(s.queue(ANY)));
            s.run(4 * s.minute);
        });
        // Instances start into more traffic than the workers can answer, and never see calm times.
        ALL.put("born-overloaded", s -> {
            double most = s.capacity * s.even("load", 1.3, 4);
            s.capsNearWorkers();
            s.traffic(most, time -> time < s.start ? 0 : most, s.app(s.queue(ANY)));
            s.run(3 * s.minute);
        });
        // More traffic than the workers can answer, for half a minute at most.
        ALL.put("short-surge", s -> {
            double most = s.capacity * s.even("load", 1.3, 4);
            double length = s.minute * s.even("minutes", 0.1, 0.5);
            s.caps = new int[] {s.workers, 5 * s.workers / 2};
            s.traffic(most, time -> time > s.start && time < s.start + length ? most : s.rate, s.app(s.queue(ANY)));
            s.run(2 * s.minute);
        });
    }
}
