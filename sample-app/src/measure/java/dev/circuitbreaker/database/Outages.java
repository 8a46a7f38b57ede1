package dev.circuitbreaker.database;

import dev.circuitbreaker.measure.Only;
import dev.circuitbreaker.testsupport.Postgres;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.springframework.context.ConfigurableApplicationContext;

/**
 * Puts each set-up through the faults, three side by side, each with an application and a PostgreSQL of its own, and prints a
 * table. The set-ups take turns, so that the pile-up of one does not show in the times of another.
 */
public final class Outages {
    private static final String OURS = "circuit-breaker.services.db.";
    private static final String THEIRS = "resilience4j.circuitbreaker.instances.db.";

    private static final String UNCHECKED_MILLIS = "com.zaxxer.hikari.aliveBypassWindowMs";

    private record Setup(String name, List<String> settings) {}

    private static final List<Setup> SETUPS = List.of(
            new Setup(
                    "Ours",
                    List.of(OURS + "data-sources=dataSource", OURS + "preset=adaptive", OURS + "call-timeout=2s")),
            new Setup("None", List.of()),
            // Its defaults would take 60 s to call anything slow, and stay open for as long.
            new Setup(
                    "Resilience4j",
                    List.of(
                            "store.annotated=true",
                            THEIRS + "sliding-window-size=20",
                            THEIRS + "minimum-number-of-calls=10",
                            THEIRS + "slow-call-duration-threshold=2s",
                            THEIRS + "slow-call-rate-threshold=50",
                            THEIRS + "wait-duration-in-open-state=3s")));

    private Outages() {}

    /** Takes the seconds that a fault lasts, and which rows to run. */
    public static void main(String[] args) throws Exception {
        Only only = new Only(args, List.of("locked", "killed", "frozen", "stale", "tenant"));
        int seconds = only.seconds(30, 4, 99);
        List<Fault> faults = Stream.of(Fault.values())
                .filter(fault -> only.has(fault.name()))
                .toList();
        System.out.printf(
                Locale.ROOT,
                """
                %d orders a second go through a pool of %d, for %d s of calm, %d s of fault and %d s after it.
                A cold start has no warm-up and no calm. The stale pool has %d connections, and %d orders a second.
                The failing tenant sends twice as many orders as the others, and only the others are counted.
                Times of the other route and of a refusal are 99th percentiles. Waiting is the most threads from 3 s in.

                | Protection | Start | Fault | Other route | Waiting | Refusal | Served during | Served again in | Served after | Lost | Committed but failed |
                |---|---|---|---|---|---|---|---|---|---|---|
                """,
                Fault.LOCKED.ordersASecond(),
                Store.POOL,
                Outage.CALM_SECONDS,
                seconds,
                Outage.AFTER_SECONDS,
                Fault.STALE.pool(),
                Fault.STALE.ordersASecond());
        try (Postgres first = new Postgres();
                Postgres second = new Postgres();
                Postgres third = new Postgres()) {
            List<Postgres> databases = List.of(first.start(), second.start(), third.start());
            for (Setup setup : SETUPS.stream().filter(it -> only.has(it.name())).toList()) {
                for (boolean cold : only.coldStarts()) {
                    for (int from = 0; from < faults.size(); from += databases.size()) {
                        int to = Math.min(from + databases.size(), faults.size());
                        run(setup, faults.subList(from, to), databases, cold, seconds);
                    }
                }
            }
        }
    }

    private static void run(Setup setup, List<Fault> faults, List<Postgres> databases, boolean cold, int seconds)
            throws Exception {
        List<ConfigurableApplicationContext> stores = new ArrayList<>();
        ExecutorService threads = Executors.newCachedThreadPool();
        try {
            List<Callable<String>> outages = new ArrayList<>();
            for (Fault fault : faults) {
                Postgres database = databases.get(stores.size());
                // A new pool reads this. By default it checks a connection idle for 500 ms, which would hide a stale
                // one.
                System.setProperty(UNCHECKED_MILLIS, fault == Fault.STALE ? "3600000" : "500");
                ConfigurableApplicationContext store = Store.start(database, fault.pool(), setup.settings());
                stores.add(store);
                outages.add(() -> fault.name().toLowerCase(Locale.ROOT) + " | "
                        + Outage.run(store, database, fault, cold, seconds));
            }
            for (Future<String> row : threads.invokeAll(outages)) {
                System.out.println("| " + setup.name() + " | " + Only.start(cold) + " | " + row.get() + " |");
            }
        } finally {
            threads.shutdown();
            stores.forEach(ConfigurableApplicationContext::close);
        }
    }
}
