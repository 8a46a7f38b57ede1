package dev.circuitbreaker.overload;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.CircuitBreakerFactory;
import dev.circuitbreaker.measure.Only;
import dev.circuitbreaker.overload.Traffic.Call;
import dev.circuitbreaker.overload.Traffic.Ending;
import dev.circuitbreaker.overload.Trouble.Result;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;

/** Puts each protection through each trouble, after a calm spell and from a cold start, and prints a table. */
public final class Overload {
    private Overload() {}

    /** Takes the seconds of trouble, and which rows to run. */
    public static void main(String[] args) throws Exception {
        Only only = new Only(args, List.of("overload", "stale", "tenant"));
        int seconds = only.seconds(60, 1, 999);
        System.out.printf(
                Locale.ROOT,
                """
                %d workers take %d ms a call on average, so capacity is %d calls a second. %d more calls can queue.
                Callers give up after %d ms. The trouble lasts %d s, and follows %d s of calm unless the start is cold.
                Overload: calls go from half of capacity to three times it.
                Stale: a restart leaves %d dead connections in a pool, at %d calls a second.
                Tenant: one sends failing calls at twice the others' %d a second, and only the others are counted.
                Goodput is calls answered in time, as a share of capacity or, if fewer, of the calls.
                The wait is of calls that were not refused.

                | Case | Start | Protection | Goodput | 99th percentile wait | Served | Failed | Refused | Ended |
                |---|---|---|---|---|---|---|---|---|
                """,
                Warehouse.WORKERS,
                Warehouse.MEAN_MILLIS,
                Warehouse.CAPACITY,
                Warehouse.QUEUE,
                Traffic.TIMEOUT.toMillis(),
                seconds,
                Trouble.CALM_SECONDS,
                Pool.SIZE,
                Trouble.STALE.rate,
                Trouble.TENANT.rate);
        for (Trouble trouble : Trouble.values()) {
            if (only.has(trouble.name())) {
                for (boolean cold : only.coldStarts()) {
                    compare(trouble, cold, seconds, only);
                }
            }
        }
    }

    private static void compare(Trouble trouble, boolean cold, int seconds, Only only) throws Exception {
        String row = "| " + trouble.name().toLowerCase(Locale.ROOT) + " | " + Only.start(cold) + " | %s | %s | %s |%n";
        if (only.has("none")) {
            System.out.printf(row, "None", figures(trouble.run(Callable::call, cold, seconds), seconds), "");
        }
        if (only.has("resilience4j")) {
            var theirs = io.github.resilience4j.circuitbreaker.CircuitBreaker.ofDefaults("warehouse");
            Result result = trouble.run(theirs::executeCallable, cold, seconds);
            System.out.printf(row, "Resilience4j, defaults", figures(result, seconds), theirs.getState());
        }
        if (only.has("ours")) {
            CircuitBreaker ours = CircuitBreakerFactory.builder()
                    .defaults(CircuitBreakerConfig.adaptive())
                    .build()
                    .create("warehouse");
            Result result = trouble.run(request -> ours.execute(request::call), cold, seconds);
            String ended = ours.getState() + ", " + ours.snapshot().reason();
            System.out.printf(row, "Ours, `preset: adaptive`", figures(result, seconds), ended);
        }
    }

    private static String figures(Result result, int seconds) {
        List<Call> calls = result.calls();
        // What the queue still held at the end was served with capacity from after it.
        long good = calls.stream()
                .filter(call -> call.ending() == Ending.SERVED && call.endedAt() - result.end() <= 0)
                .count();
        long[] waits = calls.stream()
                .filter(call -> call.ending() != Ending.REFUSED)
                .mapToLong(Call::waited)
                .sorted()
                .toArray();
        return String.format(
                Locale.ROOT,
                "%.0f%% | %s | %d | %d | %d",
                100.0 * good / Math.min(Warehouse.CAPACITY * seconds, calls.size()),
                waits.length == 0 ? "none sent" : TimeUnit.NANOSECONDS.toMillis(waits[waits.length * 99 / 100]) + " ms",
                count(calls, Ending.SERVED),
                count(calls, Ending.FAILED),
                count(calls, Ending.REFUSED));
    }

    private static long count(List<Call> calls, Ending ending) {
        return calls.stream().filter(call -> call.ending() == ending).count();
    }
}
