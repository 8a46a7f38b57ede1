package dev.circuitbreaker.simulation;

import static dev.circuitbreaker.simulation.Services.ANY;

import java.util.List;
import java.util.SplittableRandom;

/**
 * A service with workers and one queue, whose callers see 60 calm seconds, an event, and 120 calm seconds. Times are in
 * seconds.
 *
 * @param work the median time that a call takes a worker
 * @param tries how often a caller tries a call that fails; a refusal is not tried again
 */
record Overload(
        String name,
        double rate,
        int instances,
        int workers,
        int queue,
        double work,
        double timeout,
        int tries,
        Event event) {
    static final double CALM_BEFORE = 60;
    static final double CALM_AFTER = 120;

    /**
     * What changes for a while. The first three are factors.
     *
     * @param restart whether all calls fail meanwhile, and the service is slow afterwards until it has warmed up
     */
    record Event(double seconds, double traffic, double workers, double work, boolean restart) {
        static Event traffic(double times, double seconds) {
            return new Event(seconds, times, 1, 1, false);
        }

        static Event workers(double share, double seconds) {
            return new Event(seconds, 1, share, 1, false);
        }

        static Event slower(double times, double seconds) {
            return new Event(seconds, 1, 1, times, false);
        }

        static Event restart(double seconds) {
            return new Event(seconds, 1, 1, 1, true);
        }
    }

    static final List<Overload> STANDARD = List.of(
            new Overload("surge", 250, 1, 20, ANY, 0.05, 1, 1, Event.traffic(3, 60)),
            new Overload("lost", 250, 4, 20, ANY, 0.05, 1, 1, Event.workers(0.3, 60)),
            new Overload("storm", 280, 4, 20, ANY, 0.05, 1, 3, Event.slower(10, 5)),
            new Overload("cold", 250, 4, 20, ANY, 0.05, 1, 2, Event.restart(20)),
            new Overload("many", 250, 50, 20, ANY, 0.05, 1, 2, Event.traffic(2, 60)),
            new Overload("sheds", 250, 1, 20, 10, 0.05, 1, 1, Event.traffic(4, 60)),
            new Overload("database", 100, 1, 10, ANY, 0.02, 30, 1, Event.slower(15, 90)),
            new Overload("long", 100, 2, 8, ANY, 0.05, 2, 1, Event.traffic(2.5, 900)),
            new Overload("busier", 50, 1, 1000, ANY, 0.05, 1, 1, Event.traffic(20, 60)),
            new Overload("slower", 250, 1, 1000, ANY, 0.05, 3, 1, Event.slower(10, 60)));

    /** Other rates, latencies, pools and fleets, which the rule's constants were also chosen with. */
    static final List<Overload> VARIED = List.of(
            new Overload("fast", 3000, 3, 16, ANY, 0.003, 0.1, 2, Event.traffic(3, 30)),
            new Overload("slow", 10, 2, 16, ANY, 1, 10, 1, Event.traffic(4, 300)),
            new Overload("tiny", 10, 1, 1, ANY, 0.05, 1, 1, Event.traffic(5, 120)),
            new Overload("huge", 2000, 8, 400, ANY, 0.1, 2, 3, Event.workers(0.25, 60)),
            new Overload("mild", 300, 2, 20, ANY, 0.05, 5, 1, Event.traffic(1.3, 300)),
            new Overload("crowd", 200, 200, 16, ANY, 0.05, 1, 2, Event.traffic(3, 120)),
            new Overload("shrunk", 250, 2, 20, 5, 0.05, 1, 1, Event.workers(0.2, 120)),
            new Overload("crawl", 100, 4, 10, ANY, 0.02, 30, 1, Event.slower(50, 120)),
            new Overload("much slower", 100, 1, 1000, ANY, 0.05, 10, 1, Event.slower(25, 120)));

    /** Draws services that no constant was chosen with. Each is 40% to 80% busy while calm. */
    static Overload random(long seed) {
        SplittableRandom random = new SplittableRandom(seed);
        int workers = (int) Sim.logUniform(random, 4, 100);
        double work = Sim.logUniform(random, 0.01, 0.5);
        double rate = random.nextDouble(0.4, 0.8) * workers / (work * OverloadRun.MEAN_OVER_MEDIAN);
        double seconds = random.nextDouble(30, 180);
        Event event = switch (random.nextInt(4)) {
            case 0 -> Event.traffic(random.nextDouble(2, 6), seconds);
            case 1 -> Event.workers(random.nextDouble(0.25, 0.5), seconds);
            case 2 -> Event.slower(random.nextDouble(3, 8), seconds);
            default -> Event.restart(seconds / 4);
        };
        return new Overload(
                "seed " + seed,
                rate,
                (int) Sim.logUniform(random, 1, 30),
                workers,
                random.nextInt(4) == 0 ? workers : ANY,
                work,
                work * Sim.logUniform(random, 15, 100),
                random.nextInt(1, 4),
                event);
    }

    boolean isDuringEvent(double now) {
        return now >= CALM_BEFORE && now < CALM_BEFORE + event.seconds;
    }

    double end() {
        return CALM_BEFORE + event.seconds + CALM_AFTER;
    }
}
