package dev.circuitbreaker.simulation;

import static dev.circuitbreaker.simulation.Services.ANY;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Consumer;

/**
 * The standard kinds of trouble. Up to {@code report-starts}, little or nothing can be gained by refusing calls. In the rest, much
 * can. Add new kinds to {@link MoreFamilies}, so that the mean of these compares between releases.
 */
final class Families {
    static final Map<String, Consumer<Situation>> ALL = new LinkedHashMap<>();

    private Families() {}

    static {
        // Every call fails for a moment.
        ALL.put("blip", s -> {
            double length = s.spread("length", 0.1, 5);
            s.steady(s.app(s.failing(r -> s.sim.between(s.start, s.start + length), 0.005)));
            s.run(s.minute);
        });
        // The other end has dropped a pool's connections. Each fails one call at once, and is then replaced.
        ALL.put("stale-pool", s -> {
            int[] stale = {(int) s.spread("stale", 5, 50)};
            s.alone();
            s.steady(s.app(s.failing(r -> s.sim.now() > s.start && stale[0]-- > 0, 0.001)));
            s.run(s.minute);
        });
        // One tenant starts to send requests that always fail. Only the others are scored.
        ALL.put("bad-tenant", s -> {
            double bad = s.rate * s.spread("times", 0.3, 4);
            Service app = s.app(s.failing(r -> r.uniform() < 0, 0.01));
            s.steady(app);
            Callers.arrive(
                    s.sim,
                    bad,
                    time -> time < s.start ? 0 : bad,
                    (r, reply) -> app.call(new Service.Request(r.normal(), -1, r.id()), reply));
            s.run(2 * s.minute);
        });
        // Some backends behind a load balancer refuse connections.
        ALL.put("dead-backends", s -> {
            double share = s.even("share", 0.25, 0.75);
            s.steady(s.app(s.failing(r -> s.sim.now() > s.start && r.uniform() < share, 0.002)));
            s.run(2 * s.minute);
        });
        // Traffic passes a quota.
        ALL.put("quota", s -> {
            double seconds = s.either("perMinute") ? 60 : 1;
            double most = s.capacity * s.even("load", 0.9, 3);
            Service api = Services.quota(
                    s.sim, s.capacity * seconds, seconds, s.either("bucket"), s.either("retryAfter"), s.spacious());
            s.traffic(most, time -> time < s.start ? s.rate : most, s.app(api));
            s.run(3 * s.minute);
        });
        // Somebody else overloads a service that sheds load, and does not back off.
        ALL.put("greedy-neighbour", s -> {
            Service shared = s.queue((int) (s.capacity * s.timeout * s.even("queueOfTimeout", 0.05, 0.3)));
            double greedy = s.capacity * s.even("greedy", 1, 3);
            Callers.arrive(s.sim, greedy, time -> time < s.start ? 0 : greedy, shared);
            s.steady(s.app(shared));
            s.run(2 * s.minute);
        });
        // The service stops briefly once a minute.
        ALL.put("pauses", s -> {
            double pause = bearable(s);
            s.steady(s.app(Services.spacious(
                    s.sim,
                    r -> s.work(r)
                            + (s.sim.now() < s.start ? 0 : Math.max(0, pause - (s.sim.now() - s.start) % s.minute)))));
            s.run(3 * s.minute);
        });
        // Twice the capacity once a minute, so briefly that the queue absorbs it.
        ALL.put("spikes", s -> {
            double length = bearable(s);
            s.traffic(
                    2 * s.capacity,
                    time -> time > s.start && (time - s.start) % s.minute < length ? 2 * s.capacity : s.rate,
                    s.app(s.queue(ANY)));
            s.run(3 * s.minute);
        });
        // The service becomes slower and stays so, with workers to spare and within the timeout.
        ALL.put("slower", s -> {
            double times = s.spread("times", 2, 60);
            s.steady(s.app(Services.spacious(s.sim, r -> s.work(r) / (s.sim.now() < s.start ? times : 1))));
            s.run(2 * s.minute);
        });
        // The application's own batch keeps a short queue, and then there is a blip. The batch is not scored.
        ALL.put("own-batch", s -> {
            Service app = s.app(Services.failing(s.sim, r -> s.sim.between(s.start, s.start + 1), 0.005, s.queue(ANY)));
            s.steady(app);
            double threads = Math.min(300, Math.max(1, (s.capacity - s.rate) * bearable(s)));
            for (int i = 0; i < threads; i++) {
                Callers.loop(s.sim, s.start - s.minute / 2 + i * 1e-3, s.median, app);
            }
            s.run(3 * s.minute);
        });
        // A minority of calls hang, whatever the load, and the application has threads to spare.
        ALL.put("some-hang", s -> {
            double share = s.even("share", 0.03, 0.35);
            s.steady(s.app(s.failing(r -> s.sim.now() > s.start && r.uniform() < share, 2 * s.timeout)));
            s.run(2 * s.minute);
        });
        // A short hang, after which the service is slower for good, with workers to spare.
        ALL.put("failover", s -> {
            double times = s.spread("times", 2, 20);
            double length = s.minute / 10;
            s.steady(s.app(Services.failing(
                    s.sim,
                    r -> s.sim.between(s.start, s.start + length),
                    2 * s.timeout,
                    Services.spacious(s.sim, r -> s.work(r) / (s.sim.now() < s.start ? times : 1)))));
            s.run(3 * s.minute);
        });
        // Callers cancel some of the calls that last beyond a fixed time, as a hedge does with its loser.
        ALL.put("hedges", s -> {
            double after = s.median * s.even("afterMedians", 0.5, 3);
            double share = s.even("share", 0.3, 0.9);
            Service service = s.spacious();
            s.steady(s.app((r, reply) -> {
                if (r.uniform() < share && s.work(r) > after) {
                    s.sim.after(after, () -> reply.accept(Service.Reply.CANCELLED));
                } else {
                    service.call(r, reply);
                }
            }));
            s.run(2 * s.minute);
        });
        // Instances start into heavy, healthy traffic, whose many errors come back before any success can.
        ALL.put("cold-start", s -> {
            double rate = s.spread("busy", 20, 2000);
            double share = s.even("share", 0.05, 0.33);
            s.traffic(rate, time -> time < s.start ? 0 : rate, s.app(s.failing(r -> r.uniform() < share, 0.005)));
            s.run(Math.max(10, 20 * s.median));
        });

        // Even calls take most of the timeout, with workers to spare, and all hang for a moment.
        ALL.put("tight-timeout", s -> {
            double usual = s.timeout * s.even("ofTimeout", 0.3, 0.75);
            double length = s.timeout * s.even("timeouts", 1, 3);
            Service even = Services.spacious(s.sim, r -> r.takes(usual, 0.1));
            s.steady(
                    s.app(Services.failing(s.sim, r -> s.sim.between(s.start, s.start + length), 2 * s.timeout, even)));
            s.run(20 * length + s.minute);
        });
        // A few quick calls give way to many slow ones, within the timeout and with workers to spare.
        ALL.put("report-starts", s -> {
            double slow = s.timeout * s.even("ofTimeout", 0.1, 0.7);
            double quick = slow / s.spread("slower", 5, 100);
            double few = s.rate / s.spread("more", 3, 20);
            Service service = Services.spacious(s.sim, r -> r.takes(s.sim.now() < s.start ? quick : slow, 0.1));
            s.traffic(s.rate, time -> time < s.start ? few : s.rate, s.app(service));
            s.run(s.minute);
        });

        // More traffic than the workers can answer, for two minutes.
        ALL.put("surge", s -> surge(s, s.capacity, s.app(s.queue(ANY))));
        // The same, where calls share processors and may thrash.
        ALL.put(
                "thrashing",
                s -> surge(
                        s,
                        s.capacity,
                        s.app(new Services.Cores(
                                s.sim, s.workers, s.workers * s.spread("halfAtWorkers", 5, 500), s::work))));
        // The same, where some calls are answered from a cache and need no worker.
        ALL.put("fast-and-slow", s -> {
            double hits = s.even("hits", 0.05, 0.6);
            Service slow = s.queue(ANY), fast = Services.spacious(s.sim, r -> r.takes(0.001, 0.5));
            surge(s, s.capacity / (1 - hits), s.app((r, reply) -> (r.uniform() < hits ? fast : slow).call(r, reply)));
        });
        // The same, while every instance is replaced.
        ALL.put("deploy", s -> {
            Callers.Instances app = s.app(s.queue(ANY));
            for (int i = 0; i < s.instances; i++) {
                int instance = i;
                s.sim.after(s.start + s.minute * (0.2 + 0.6 * i / s.instances), () -> app.restart(instance));
            }
            surge(s, s.capacity, app);
        });
        // Traffic is as ever, but work becomes so slow that the workers cannot keep up, for four minutes.
        ALL.put("slow-disk", s -> {
            double times = s.even("times", 1.3, 3) * s.capacity / s.rate;
            s.timeout = s.note("butTimeout", s.timeout * times);
            s.capsNearWorkers();
            s.steady(s.app(new Services.Workers(
                    s.sim,
                    () -> s.workers,
                    ANY,
                    r -> s.work(r) * (s.sim.between(s.start, s.start + 4 * s.minute) ? times : 1))));
            s.run(5 * s.minute);
        });
        // Most or all calls hang for two minutes, and take the threads that another route needs. Both routes are
        // scored.
        ALL.put("hang", s -> {
            double share = s.either("total") ? 1 : s.even("share", 0.6, 0.95);
            int threads = (int) s.note("threads", Math.max(8, 4 * s.rate * s.workers / s.capacity));
            s.alone();
            s.caps = new int[] {threads / 4, threads / 2, 3 * threads / 4, threads - 2};
            Callers.Threads server = new Callers.Threads(threads);
            s.steady(server.run(s.app(s.failing(
                    r -> s.sim.between(s.start, s.start + 2 * s.minute) && r.uniform() < share, 2 * s.timeout))));
            s.steady(server.run(Services.spacious(s.sim, r -> s.median / 10)));
            s.run(3 * s.minute);
        });
        // Every call fails at once for minutes, and then none. Here a refusal during the outage scores as a request
        // served.
        ALL.put("outage", s -> {
            double length = s.minute * s.spread("minutes", 1, 5);
            s.allCanBeRight = true;
            Service app = s.app(s.failing(r -> s.sim.between(s.start, s.start + length), 0.005));
            s.steady((r, reply) -> app.call(
                    r,
                    result -> reply.accept(
                            result.refused()
                                    ? (s.sim.now() < s.start + length ? Service.Reply.OK : result)
                                    : s.sim.now() > s.start + length + 0.005 ? Service.Reply.OK : result)));
            s.run(2 * length);
        });
    }

    /** A delay that callers would rather bear than be refused: under half the timeout, and a few seconds or ten usual calls. */
    private static double bearable(Situation s) {
        return s.note("delay", Math.min(s.timeout / 2, Math.max(4, 10 * s.median)) * s.even("ofBearable", 0.2, 1));
    }

    private static void surge(Situation s, double capacity, Service app) {
        double calm = capacity * s.rate / s.capacity;
        double most = capacity * s.even("load", 1.3, 4);
        s.capsNearWorkers();
        s.traffic(most, time -> time >= s.start && time < s.start + 2 * s.minute ? most : calm, app);
        s.run(3 * s.minute);
    }
}
