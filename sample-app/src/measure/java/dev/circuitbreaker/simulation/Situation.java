package dev.circuitbreaker.simulation;

import java.util.List;
import java.util.Locale;
import java.util.SplittableRandom;
import java.util.function.DoubleUnaryOperator;
import java.util.function.Predicate;

/**
 * An application and a service, drawn from a seed. {@link Families} adds what goes wrong. A change to the order of the draws
 * changes every case, and so every figure.
 */
final class Situation {
    final Sim sim;
    /** The service: its workers, the calls a second that they can answer, and a lognormal time for each. */
    final int workers;

    final double capacity;
    final double median;
    final double sigma;
    /** The application: its calls a second in calm times, of which a share always fails at once. */
    final double rate;

    final double usualErrors;
    final Callers.Timeout kind;
    int instances;
    double timeout;
    /** Trouble begins at {@code start}. A {@code minute} is longer for a slow service. */
    final double start;

    final double minute;
    /** In a third of all cases, calls also become slower and more frequent by these factors as the trouble begins. */
    private final double wasQuicker;

    private final double wasQuieter;

    /** Fixed caps worth trying with hindsight, where one could serve more than no guard does. */
    int[] caps = {};
    /** If set, the ideal is every request. */
    boolean allCanBeRight;

    private final Contender contender;
    private final SplittableRandom random;
    private final StringBuilder text = new StringBuilder();

    Situation(long seed, Contender contender) {
        this.contender = contender;
        random = new SplittableRandom(seed);
        sim = new Sim(random.nextLong());
        workers = (int) spread("workers", 4, 60);
        capacity = spread("capacity", 5, 300);
        sigma = even("sigma", 0.05, 0.9);
        median = note("median", workers / capacity / Math.exp(sigma * sigma / 2));
        // From just above the slowest half percent of healthy calls, to thirty times that.
        timeout = note("timeout", Math.min(150, median * Math.exp(2.6 * sigma) * Math.pow(30, random.nextDouble())));
        rate = note("rate", capacity * (0.3 + 0.4 * random.nextDouble()));
        usualErrors = note("errors", random.nextBoolean() ? 0 : 0.05 * random.nextDouble());
        instances = (int) note("instances", Math.min(workers, new int[] {1, 1, 3, 10}[random.nextInt(4)]));
        kind = List.of(Callers.Timeout.values()).get(random.nextInt(3));
        text.append(' ').append(kind);
        minute = Math.max(60, Math.max(120 * median, 4 * timeout));
        start = minute * (1 + random.nextDouble());
        boolean changes = random.nextInt(3) == 0;
        wasQuicker = changes ? spread("wasQuicker", 1, 10) : 1;
        wasQuieter = changes ? spread("wasQuieter", 1, 10) : 1;
    }

    double even(String name, double least, double most) {
        return note(name, least + (most - least) * random.nextDouble());
    }

    /** Evenly on a logarithmic scale. */
    double spread(String name, double least, double most) {
        return note(name, Sim.logUniform(random, least, most));
    }

    boolean either(String name) {
        return note(name, random.nextInt(2)) == 1;
    }

    double note(String name, double value) {
        text.append(String.format(Locale.ROOT, " %s=%.3g", name, value));
        return value;
    }

    void alone() {
        instances = (int) note("butInstances", 1);
    }

    /** Tries caps from the number of workers up, for trouble that a limit can help with. */
    void capsNearWorkers() {
        caps = new int[] {workers, 3 * workers / 2, 5 * workers / 2};
    }

    /** Rises from 0 to 1 in so many seconds from the start of the trouble. */
    double progress(double seconds) {
        return Math.max(0, Math.min(1, (sim.now() - start) / seconds));
    }

    double work(Service.Request request) {
        return request.takes(sim.now() < start ? median / wasQuicker : median, sigma);
    }

    Service spacious() {
        return Services.spacious(sim, this::work);
    }

    /** A service with workers to spare, on which some calls end in an error after {@code seconds}. */
    Service failing(Predicate<Service.Request> fails, double seconds) {
        return Services.failing(sim, fails, seconds, spacious());
    }

    Service queue(int maxQueue) {
        return new Services.Workers(sim, () -> workers, maxQueue, this::work);
    }

    Callers.Instances app(Service service) {
        Service usual =
                Services.failing(sim, request -> request.id() / 1024 % 1000 < 1000 * usualErrors, 0.005, service);
        return new Callers.Instances(sim, contender, instances, timeout, kind, usual);
    }

    void steady(Service app) {
        traffic(rate, time -> rate, app);
    }

    void traffic(double most, DoubleUnaryOperator rate, Service app) {
        Callers.arrive(
                sim,
                most,
                time -> rate.applyAsDouble(time) / (time < start ? wasQuieter : 1),
                Callers.scored(sim, app));
    }

    /** Scores the requests from the start of the trouble, for so many seconds. */
    void run(double seconds) {
        sim.run(start, start + seconds, timeout);
    }

    @Override
    public String toString() {
        return text.toString().strip();
    }
}
