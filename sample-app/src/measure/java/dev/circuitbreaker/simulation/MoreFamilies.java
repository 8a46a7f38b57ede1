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
        // A growing share of the calls are slow ones, with workers to spare.
        ALL.put("mix-shifts", s -> {
            double share = s.even("share", 0.1, 0.9);
            double slow = s.timeout * s.even("ofTimeout", 0.2, 0.8);
            s.steady(s.app(Services.spacious(
                    s.sim, r -> s.sim.now() > s.start && r.uniform() < share ? r.takes(slow, 0.05) : s.work(r) / 10)));
            s.run(2 * s.minute);
        });
        // Many slow calls start beside the usual quick ones, with workers to spare.
        ALL.put("report-beside", s -> {
            double slow = s.timeout * s.even("ofTimeout", 0.1, 0.8);
            double quick = slow / s.spread("slower", 5, 100);
            double more = s.spread("more", 1, 10);
            Service app = s.app(Services.spacious(
                    s.sim,
                    r -> s.sim.now() > s.start && r.uniform() > 1 / (1 + more)
                            ? r.takes(slow, 0.05)
                            : r.takes(quick, s.sigma / 2)));
            s.traffic(s.rate, time -> time < s.start ? s.rate / (1 + more) : s.rate, app);
            s.run(s.minute);
        });
        // Calls are quick and slow by turns, with workers to spare.
        ALL.put("swings", s -> {
            double slow = s.timeout * s.even("ofTimeout", 0.2, 0.9);
            double quick = slow / s.spread("slower", 3, 100);
            double spell = slow * s.spread("spell", 1, 20);
            s.steady(s.app(Services.spacious(
                    s.sim,
                    r -> r.takes(
                            s.sim.now() > s.start && (s.sim.now() - s.start) % (2 * spell) < spell ? slow : quick,
                            0.03))));
            s.run(4 * spell + s.minute);
        });
        // After a hang or an outage, calls take most of the timeout, with workers to spare.
        ALL.put("back-slower", s -> {
            double slow = s.timeout * s.even("ofTimeout", 0.3, 0.9);
            double length = s.timeout * s.even("timeouts", 1, 3);
            Service service = Services.spacious(s.sim, r -> s.sim.now() < s.start ? s.work(r) : r.takes(slow, 0.03));
            s.steady(s.app(Services.failing(
                    s.sim,
                    r -> s.sim.between(s.start, s.start + length),
                    s.either("hangs") ? 2 * s.timeout : 0.005,
                    service)));
            s.run(40 * s.timeout + s.minute);
        });
        // A real overload ends with a move to a service that has workers to spare, but takes most of the timeout.
        ALL.put("moves-away", s -> {
            double slow = s.timeout * s.even("ofTimeout", 0.2, 0.9);
            double most = s.capacity * s.even("load", 1.3, 3);
            Service near = s.queue(ANY);
            Service far = Services.spacious(s.sim, r -> r.takes(slow, 0.03));
            s.traffic(
                    most,
                    time -> time < s.start ? s.rate : most,
                    s.app((r, reply) -> (s.sim.now() < s.start + s.minute / 2 ? near : far).call(r, reply)));
            s.run(Math.min(100 * slow, 1000) + s.minute);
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
