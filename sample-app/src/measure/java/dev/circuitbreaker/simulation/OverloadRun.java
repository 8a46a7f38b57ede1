package dev.circuitbreaker.simulation;

import java.util.function.Consumer;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** One run of an {@link Overload}. Callers count from the start of the event. */
final class OverloadRun {
    static final double MEAN_OVER_MEDIAN = Math.exp(0.5 * 0.5 / 2);
    private static final double RETRY_DELAY = 0.1;

    /** For each second: the callers that came, those that were served, and the first instance's limit, or zero. */
    final int[] offered;

    final int[] served;
    final int[] limit;

    private final Overload scenario;
    private final Sim sim;
    private final DoubleStream.Builder waits = DoubleStream.builder();
    private long servedSinceRestart;

    /** With no contender, an oracle decides. */
    OverloadRun(Overload scenario, @Nullable Contender contender, long seed) {
        this.scenario = scenario;
        sim = new Sim(seed);
        double longestWait = scenario.tries() * (scenario.timeout() + RETRY_DELAY);
        int seconds = (int) (scenario.end() + longestWait) + 2;
        offered = new int[seconds];
        served = new int[seconds];
        limit = new int[seconds];

        var queue =
                new Services.Workers(sim, this::workers, scenario.queue(), request -> request.takes(medianWork(), 0.5));
        Service service = Services.failing(
                sim, request -> scenario.event().restart() && scenario.isDuringEvent(sim.now()), 0.002, queue);
        var instances = new Callers.Instances(
                sim,
                contender == null ? oracle(queue) : contender,
                scenario.instances(),
                scenario.timeout(),
                Callers.Timeout.EXCEPTION,
                service);
        Service app = Callers.scored(sim, Callers.retrying(sim, scenario.tries(), RETRY_DELAY, instances));
        double traffic = scenario.event().traffic();
        Callers.arrive(
                sim,
                scenario.rate() * traffic,
                time -> scenario.rate() * during(traffic),
                (request, reply) -> app.call(request, recorder()));
        IntStream.range(0, seconds)
                .forEach(s ->
                        sim.after(s + 0.5, () -> limit[s] = instances.guard(0).limit()));
        sim.run(Overload.CALM_BEFORE, scenario.end(), longestWait);
    }

    long servedCallers() {
        return sim.served;
    }

    /** Returns the 99th percentile of the time until a call that was sent ended, however it ended. Call it once. */
    double slowWait() {
        double[] sorted = waits.build().sorted().toArray();
        return sorted.length == 0 ? 0 : sorted[(int) (0.99 * sorted.length)];
    }

    /** It sees the queue, and sends a call whose expected wait is under a quarter of the timeout. */
    private Contender oracle(Services.Workers queue) {
        Guard guard = () -> queue.waiting() * medianWork() * MEAN_OVER_MEDIAN / workers() < scenario.timeout() / 4
                ? reply -> {}
                : null;
        return new Contender("Oracle", (unused, callTimeout) -> guard);
    }

    /** Records that a caller has come, and returns where to record its end. */
    private Consumer<Service.Reply> recorder() {
        double cameAt = sim.now();
        offered[(int) cameAt]++;
        return reply -> {
            if (reply.ok()) {
                served[(int) sim.now()]++;
                servedSinceRestart += hasRestarted() ? 1 : 0;
            }
            if (!reply.refused() && cameAt >= Overload.CALM_BEFORE) {
                waits.add(sim.now() - cameAt);
            }
        };
    }

    private boolean hasRestarted() {
        return scenario.event().restart()
                && sim.now() >= Overload.CALM_BEFORE + scenario.event().seconds();
    }

    private double medianWork() {
        double cold = hasRestarted() ? 1 + 7 * Math.exp(-servedSinceRestart / 1000.0) : 1;
        return scenario.work() * during(scenario.event().work()) * cold;
    }

    private int workers() {
        return (int) Math.round(scenario.workers() * during(scenario.event().workers()));
    }

    private double during(double factor) {
        return scenario.isDuringEvent(sim.now()) ? factor : 1;
    }
}
