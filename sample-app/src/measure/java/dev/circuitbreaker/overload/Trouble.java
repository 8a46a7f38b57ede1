package dev.circuitbreaker.overload;

import dev.circuitbreaker.overload.Traffic.Call;
import dev.circuitbreaker.overload.Traffic.Protection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;

/** What goes wrong with a fresh warehouse, and the calls a second that are offered before and during it. */
enum Trouble {
    OVERLOAD(Warehouse.CAPACITY / 2, 3 * Warehouse.CAPACITY),
    STALE(11, 11),
    TENANT(20, 20);

    static final int CALM_SECONDS = 8;

    /** The calls that arrived during the trouble, but for the failing tenant's, and the moment that it ended. */
    record Result(List<Call> calls, long end) {}

    final int calmRate;
    final int rate;

    Trouble(int calmRate, int rate) {
        this.calmRate = calmRate;
        this.rate = rate;
    }

    Result run(Protection protection, boolean cold, int seconds) throws Exception {
        try (Warehouse warehouse = new Warehouse();
                Pool pool = new Pool(warehouse.uri());
                Traffic traffic =
                        new Traffic(this == STALE ? pool::send : Traffic.get(warehouse.uri()), protection, 1);
                Traffic tenant =
                        new Traffic(Traffic.get(warehouse.uri().resolve(Warehouse.FAILING_TENANT)), protection, 2)) {
            List<CompletableFuture<Call>> calm = cold ? List.of() : traffic.offer(calmRate, after(CALM_SECONDS));
            if (this == STALE) {
                calm.forEach(CompletableFuture::join);
                warehouse.restart();
            }
            long end = after(seconds);
            FutureTask<?> failing = new FutureTask<>(() -> this == TENANT ? tenant.offer(2.0 * rate, end) : List.of());
            new Thread(failing).start();
            List<Call> calls = traffic.offer(rate, end).stream()
                    .map(CompletableFuture::join)
                    .toList();
            failing.get();
            return new Result(calls, end);
        }
    }

    private static long after(int seconds) {
        return System.nanoTime() + TimeUnit.SECONDS.toNanos(seconds);
    }
}
