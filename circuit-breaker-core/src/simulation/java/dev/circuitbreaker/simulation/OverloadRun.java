package dev.circuitbreaker.simulation;

import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.SplittableRandom;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One run of an {@link Overload}. Work whose caller has left is still done. Callers count from the start of the event. */
final class OverloadRun {
    static final double MEAN_OVER_MEDIAN = Math.exp(0.5 * 0.5 / 2);
    private static final double FAST_FAILURE = 0.002;
    private static final double RETRY_DELAY = 0.1;

    /** For each second: the callers that came, those that were served, and the first instance's limit, or zero. */
    final int[] offered;

    final int[] served;
    final int[] limit;

    private final Overload scenario;
    private final SplittableRandom arrivals;
    private final SplittableRandom work;
    private final VirtualClock clock = new VirtualClock();
    private final List<Contender.Gate> gates;
    private final Queue<Step> steps = new PriorityQueue<>(Comparator.comparingDouble(Step::at));
    private final Queue<Call> queue = new ArrayDeque<>();
    private final DoubleStream.Builder waits = DoubleStream.builder();
    private double now;
    private int busy;
    private long servedSinceRestart;
    private long servedCallers;

    private record Step(double at, Runnable action) {}

    private record Caller(double cameAt, Contender.Gate gate) {}

    private static final class Call {
        final Caller caller;
        final int triesLeft;
        final Contender.Report report;
        boolean ended;

        Call(Caller caller, int triesLeft, Contender.Report report) {
            this.caller = caller;
            this.triesLeft = triesLeft;
            this.report = report;
        }
    }

    /** With no contender, an oracle decides: it sends a call whose expected wait is under a quarter of the timeout. */
    OverloadRun(Overload scenario, @Nullable Contender contender, long seed) {
        this.scenario = scenario;
        this.arrivals = new SplittableRandom(seed);
        this.work = arrivals.split();
        Contender.Gate oracle =
                () -> queue.size() * medianWork() * MEAN_OVER_MEDIAN / workers() < scenario.timeout() / 4
                        ? failed -> {}
                        : null;
        this.gates = Stream.generate(
                        () -> contender == null ? oracle : contender.make().apply(clock))
                .limit(scenario.instances())
                .toList();
        int seconds = (int) (scenario.end() + scenario.tries() * (scenario.timeout() + RETRY_DELAY)) + 2;
        offered = new int[seconds];
        served = new int[seconds];
        limit = new int[seconds];
        IntStream.range(0, seconds)
                .forEach(s ->
                        after(s + 0.5, () -> limit[s] = gates.get(0).limit().orElse(0)));
        after(0, this::arrive);
        for (Step step = steps.poll(); step != null && step.at < seconds; step = steps.poll()) {
            now = step.at;
            clock.nanos = (long) (now * 1e9);
            step.action.run();
        }
    }

    long servedCallers() {
        return servedCallers;
    }

    /** Returns the 99th percentile of the time until a call that was sent ended, however it ended. Call it once. */
    double slowWait() {
        double[] sorted = waits.build().sorted().toArray();
        return sorted.length == 0 ? 0 : sorted[(int) (0.99 * sorted.length)];
    }

    private void after(double delay, Runnable action) {
        steps.add(new Step(now + delay, action));
    }

    private void arrive() {
        if (now < scenario.end()) {
            offered[(int) now]++;
            attempt(new Caller(now, gates.get(arrivals.nextInt(gates.size()))), scenario.tries());
            after(
                    arrivals.nextExponential()
                            / (scenario.rate() * during(scenario.event().traffic())),
                    this::arrive);
        }
    }

    private void attempt(Caller caller, int tries) {
        Contender.Report report = caller.gate.tryCall();
        if (report == null) {
            return;
        }
        Call call = new Call(caller, tries - 1, report);
        boolean down = scenario.event().restart() && scenario.isDuringEvent(now);
        if (down || queue.size() >= scenario.queue()) {
            after(FAST_FAILURE, () -> end(call, true));
        } else {
            queue.add(call);
            after(scenario.timeout(), () -> end(call, true));
            startWork();
        }
    }

    private void startWork() {
        while (busy < workers() && !queue.isEmpty()) {
            Call call = queue.remove();
            busy++;
            after(Scenario.lognormal(work, medianWork()), () -> {
                busy--;
                end(call, false);
                startWork();
            });
        }
    }

    private void end(Call call, boolean failed) {
        if (call.ended) {
            return;
        }
        call.ended = true;
        call.report.ended(failed);
        if (failed && call.triesLeft > 0) {
            after(RETRY_DELAY, () -> attempt(call.caller, call.triesLeft));
            return;
        }
        served[(int) now] += failed ? 0 : 1;
        servedSinceRestart += !failed && hasRestarted() ? 1 : 0;
        if (call.caller.cameAt >= Overload.CALM_BEFORE) {
            servedCallers += failed ? 0 : 1;
            waits.add(now - call.caller.cameAt);
        }
    }

    private boolean hasRestarted() {
        return scenario.event().restart()
                && now >= Overload.CALM_BEFORE + scenario.event().seconds();
    }

    private double medianWork() {
        double cold = hasRestarted() ? 1 + 7 * Math.exp(-servedSinceRestart / 1000.0) : 1;
        return scenario.work() * during(scenario.event().work()) * cold;
    }

    private long workers() {
        return Math.round(scenario.workers() * during(scenario.event().workers()));
    }

    private double during(double factor) {
        return scenario.isDuringEvent(now) ? factor : 1;
    }
}
