package dev.circuitbreaker.core.rules.adaptive;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.Permit;
import dev.circuitbreaker.core.testing.FakeTicker;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.SplittableRandom;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;

/** A service with workers and one queue, called in virtual time through one breaker for each instance. Times are seconds. */
final class SimulatedService {
    int workers = 20;
    int queueLimit = Integer.MAX_VALUE;
    double work = 0.05;
    double sigma = 0.5;
    double timeout = 1;
    /** The share of calls that fail without any work, and how long that takes. */
    double errors;

    double errorLatency = 0.005;

    /** The share of calls that are never answered. */
    double hangs;

    /** How a caller reports that it has stopped waiting. */
    Consumer<Permit> atTimeout = permit -> permit.failure(new TimeoutException());

    Runnable beforeEachCall = () -> {};

    private final FakeTicker clock;
    private final List<CircuitBreaker> breakers;
    private final SplittableRandom random = new SplittableRandom(7);
    private final Queue<Step> steps = new PriorityQueue<>(Comparator.comparingLong(Step::at));
    private final Queue<Call> queue = new ArrayDeque<>();
    private long now;
    private int busy;
    private int offered;
    private int refused;
    private int served;

    record Result(int offered, int refused, int served) {
        double percentRefused() {
            return 100.0 * refused / offered;
        }
    }

    private record Step(long at, Runnable action) {}

    private record Call(Permit permit, AtomicBoolean ended) {}

    SimulatedService(FakeTicker clock, List<CircuitBreaker> breakers) {
        this.clock = clock;
        this.breakers = breakers;
    }

    /** Returns the calls that its workers can answer in so many seconds. */
    double capacity(double seconds) {
        return seconds * workers / (work * Math.exp(sigma * sigma / 2));
    }

    Result run(double perSecond, double seconds) {
        offered = 0;
        refused = 0;
        served = 0;
        for (double at = 0; at < seconds; at += random.nextExponential() / perSecond) {
            after(at, this::call);
        }
        long end = now + (long) (seconds * 1e9);
        after(seconds, () -> {});
        while (!steps.isEmpty() && steps.element().at <= end) {
            Step step = steps.remove();
            clock.advance(Duration.ofNanos(step.at - now));
            now = step.at;
            step.action.run();
        }
        return new Result(offered, refused, served);
    }

    private void after(double seconds, Runnable action) {
        steps.add(new Step(now + (long) (seconds * 1e9), action));
    }

    private void call() {
        beforeEachCall.run();
        offered++;
        Permit permit = breakers.get(random.nextInt(breakers.size())).tryAcquire();
        if (permit == null) {
            refused++;
            return;
        }
        Call call = new Call(permit, new AtomicBoolean());
        if (random.nextDouble() < errors || queue.size() >= queueLimit) {
            after(errorLatency, () -> end(call, failed -> failed.failure(new IOException())));
            return;
        }
        after(timeout, () -> end(call, atTimeout));
        if (random.nextDouble() >= hangs) {
            queue.add(call);
            startWork();
        }
    }

    private void startWork() {
        while (busy < workers && !queue.isEmpty()) {
            Call call = queue.remove();
            busy++;
            after(work * Math.exp(sigma * random.nextGaussian()), () -> {
                busy--;
                end(call, this::serve);
                startWork();
            });
        }
    }

    private void serve(Permit permit) {
        served++;
        permit.success();
    }

    private static void end(Call call, Consumer<Permit> report) {
        if (!call.ended.getAndSet(true)) {
            report.accept(call.permit);
        }
    }
}
