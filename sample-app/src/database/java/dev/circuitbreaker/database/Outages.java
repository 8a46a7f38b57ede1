package dev.circuitbreaker.database;

import dev.circuitbreaker.testsupport.Postgres;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.springframework.context.ConfigurableApplicationContext;

/**
 * Puts each set-up through three faults side by side, each with an application and a PostgreSQL of its own, and prints a
 * table. The set-ups take turns, so that the pile-up of one does not show in the times of another.
 */
public final class Outages {
    private static final String OURS = "circuit-breaker.services.db.";
    private static final String THEIRS = "resilience4j.circuitbreaker.instances.db.";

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

    /** Takes the seconds that a fault lasts. */
    public static void main(String[] args) throws Exception {
        if (args.length != 1 || !args[0].matches("[4-9]|[1-9]\\d")) {
            throw new IllegalArgumentException("database.seconds must be a whole number from 4 to 99");
        }
        int seconds = Integer.parseInt(args[0]);
        System.out.printf(
                Locale.ROOT,
                """
                %d orders a second go through a pool of %d, for %d s of calm, %d s of fault and %d s after it.
                Times of the other route and of a refusal are 99th percentiles. Waiting is the most threads from 3 s in.

                | Protection | Fault | Other route | Waiting | Refusal | Served again in | Served after | Lost | Committed but failed |
                |---|---|---|---|---|---|---|---|---|
                """,
                Outage.ORDERS_A_SECOND,
                Store.POOL,
                Outage.CALM_SECONDS,
                seconds,
                Outage.AFTER_SECONDS);
        try (Postgres first = new Postgres();
                Postgres second = new Postgres();
                Postgres third = new Postgres()) {
            List<Postgres> databases = List.of(first.start(), second.start(), third.start());
            for (Setup setup : SETUPS) {
                run(setup, databases, seconds);
            }
        }
    }

    private static void run(Setup setup, List<Postgres> databases, int seconds) throws Exception {
        List<ConfigurableApplicationContext> stores = new ArrayList<>();
        ExecutorService threads = Executors.newCachedThreadPool();
        try {
            List<Callable<String>> outages = new ArrayList<>();
            for (Fault fault : Fault.values()) {
                Postgres database = databases.get(stores.size());
                ConfigurableApplicationContext store = Store.start(database, setup.settings());
                stores.add(store);
                outages.add(() ->
                        fault.name().toLowerCase(Locale.ROOT) + " | " + Outage.run(store, database, fault, seconds));
            }
            for (Future<String> row : threads.invokeAll(outages)) {
                System.out.println("| " + setup.name() + " | " + row.get() + " |");
            }
        } finally {
            threads.shutdown();
            stores.forEach(ConfigurableApplicationContext::close);
        }
    }
}
