package dev.circuitbreaker.database;

import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.HikariPoolMXBean;
import dev.circuitbreaker.database.Requests.Request;
import dev.circuitbreaker.testsupport.Postgres;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** Takes one application through a calm spell, a fault and the time after it. */
final class Outage {
    static final int ORDERS_A_SECOND = 50;
    static final int CALM_SECONDS = 10;
    static final int AFTER_SECONDS = 6;
    private static final int PINGS_A_SECOND = 20;
    private static final long SECOND = TimeUnit.SECONDS.toNanos(1);

    private Outage() {}

    /** Returns the figures, as cells of a table. */
    static String run(ConfigurableApplicationContext store, Postgres database, Fault fault, int seconds)
            throws Exception {
        String url = "http://127.0.0.1:" + store.getEnvironment().getProperty("local.server.port");
        HikariPoolMXBean pool = store.getBean(HikariDataSource.class).getHikariPoolMXBean();
        // Nobody gives up, so an order that is reported as failed was reported so by the application.
        Duration patience = Duration.ofSeconds(seconds + 60L);
        Requests pinging = new Requests(url + "/ping/", PINGS_A_SECOND, patience);
        Requests ordering = new Requests(url + "/orders/", ORDERS_A_SECOND, patience);
        TimeUnit.SECONDS.sleep(CALM_SECONDS);

        AutoCloseable broken = fault.begin(database);
        long began = System.nanoTime();
        int waiting = 0;
        try (broken) {
            TimeUnit.SECONDS.sleep(3);
            while (System.nanoTime() - began < seconds * SECOND) {
                waiting = Math.max(waiting, pool.getThreadsAwaitingConnection());
                Thread.sleep(20);
            }
        }
        long back = System.nanoTime();
        TimeUnit.SECONDS.sleep(AFTER_SECONDS);
        List<Request> orders = ordering.finish();
        List<Request> pings = pinging.finish();

        Set<Long> committed = Set.copyOf(new JdbcTemplate(new DriverManagerDataSource(database.url))
                .queryForList("select id from orders", Long.class));
        List<Request> after =
                orders.stream().filter(it -> it.sentAt() - back > 0).toList();
        return String.join(
                " | ",
                p99(pings.stream()
                        .filter(it -> it.sentAt() - began > 0 && it.sentAt() - back < 0)
                        .mapToLong(it -> it.endedAt() - it.sentAt())),
                "" + waiting,
                p99(store.getBean(Store.Routes.class).refusals.stream().mapToLong(Long::longValue)),
                after.stream()
                        .filter(Request::served)
                        .map(it -> it.endedAt() - back)
                        .min(Long::compare)
                        .map(nanos -> String.format(Locale.ROOT, "%.1f s", nanos / 1e9))
                        .orElse("over " + AFTER_SECONDS + " s"),
                100 * after.stream().filter(Request::served).count() / after.size() + "%",
                ""
                        + orders.stream()
                                .filter(it -> it.served() && !committed.contains(it.id()))
                                .count(),
                ""
                        + orders.stream()
                                .filter(it -> !it.served() && committed.contains(it.id()))
                                .count());
    }

    private static String p99(LongStream nanos) {
        long[] sorted = nanos.sorted().toArray();
        return sorted.length == 0
                ? "none"
                : String.format(Locale.ROOT, "%,.1f ms", sorted[sorted.length * 99 / 100] / 1e6);
    }
}
