package dev.circuitbreaker.overload;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.CircuitBreakerFactory;
import dev.circuitbreaker.overload.Traffic.Call;
import dev.circuitbreaker.overload.Traffic.Ending;
import dev.circuitbreaker.overload.Traffic.Protection;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** Gives a fresh warehouse a calm spell and then three times its capacity, once for each protection, and prints a table. */
public final class Overload {
    private static final int CALM_SECONDS = 8;

    private Overload() {}

    /** Takes the seconds of overload. */
    public static void main(String[] args) throws Exception {
        if (args.length != 1 || !args[0].matches("[1-9]\\d{0,2}")) {
            throw new IllegalArgumentException("overload.seconds must be a whole number from 1 to 999");
        }
        int seconds = Integer.parseInt(args[0]);
        System.out.printf(
                Locale.ROOT,
                """
                %d workers take %d ms a call on average, so capacity is %d calls a second. %d more calls can queue.
                Callers give up after %d ms. They offer half of capacity for %d s, and then three times it for %d s.
                Goodput is calls answered in time, as a share of capacity. The wait is of calls that were not refused.

                | Protection | Goodput | 99th percentile wait | Served | Failed | Refused |
                |---|---|---|---|---|---|
                """,
                Warehouse.WORKERS,
                Warehouse.MEAN_MILLIS,
                Warehouse.CAPACITY,
                Warehouse.QUEUE,
                Traffic.TIMEOUT.toMillis(),
                CALM_SECONDS,
                seconds);

        var theirs = io.github.resilience4j.circuitbreaker.CircuitBreaker.ofDefaults("warehouse");
        CircuitBreaker ours = CircuitBreakerFactory.builder()
                .defaults(CircuitBreakerConfig.adaptive())
                .build()
                .create("warehouse");
        run("None", Callable::call, seconds);
        run("Resilience4j, defaults", theirs::executeCallable, seconds);
        run("Ours, `preset: adaptive`", request -> ours.execute(request::call), seconds);
        System.out.println(
                "\nOurs ended " + ours.getState() + ", " + ours.snapshot().reason());
    }

    private static void run(String name, Protection protection, int seconds) throws IOException, InterruptedException {
        try (Warehouse warehouse = new Warehouse();
                Traffic traffic = new Traffic(warehouse, protection)) {
            traffic.offer(Warehouse.CAPACITY / 2.0, System.nanoTime() + TimeUnit.SECONDS.toNanos(CALM_SECONDS));
            long end = System.nanoTime() + TimeUnit.SECONDS.toNanos(seconds);
            List<Call> calls = traffic.offer(3.0 * Warehouse.CAPACITY, end).stream()
                    .map(CompletableFuture::join)
                    .toList();

            // What the queue still held at the end was served with capacity from after it.
            long good = calls.stream()
                    .filter(call -> call.ending() == Ending.SERVED && call.endedAt() - end <= 0)
                    .count();
            long[] waits = calls.stream()
                    .filter(call -> call.ending() != Ending.REFUSED)
                    .mapToLong(Call::waited)
                    .sorted()
                    .toArray();
            System.out.printf(
                    Locale.ROOT,
                    "| %s | %.0f%% | %s | %d | %d | %d |%n",
                    name,
                    100.0 * good / Warehouse.CAPACITY / seconds,
                    waits.length == 0
                            ? "none sent"
                            : TimeUnit.NANOSECONDS.toMillis(waits[waits.length * 99 / 100]) + " ms",
                    count(calls, Ending.SERVED),
                    count(calls, Ending.FAILED),
                    count(calls, Ending.REFUSED));
        }
    }

    private static long count(List<Call> calls, Ending ending) {
        return calls.stream().filter(call -> call.ending() == ending).count();
    }
}
