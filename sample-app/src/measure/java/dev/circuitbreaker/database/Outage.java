package dev.circuitbreaker.database;

import static org.awaitility.Awaitility.await;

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

/** Takes one application through a calm spell, unless the start is cold, then a fault and the time after it. */
final class Outage {
    static final int CALM_SECONDS = 10;
    static final int AFTER_SECONDS = 6;
    private static final int PINGS_A_SECOND = 20;
    private static final long SECOND = TimeUnit.SECONDS.toNanos(1);

    private Outage() {}

    /** Returns the figures, as cells of a table. */
    static String run(ConfigurableApplicationContext store, Postgres database, Fault fault, boolean cold, int seconds)
            throws Exception {
        String url = "http://127.0.0.1:" + store.getEnvironment().getProperty("local.server.port");
        HikariPoolMXBean pool = store.getBean(HikariDataSource.class).getHikariPoolMXBean();
        // Nobody gives up, so an order that is reported as failed was reported so by the application.
        Duration patience = Duration.ofSeconds(seconds + 60L);
        await().atMost(patience).until(() -> pool.getTotalConnections() == fault.pool());
        AutoCloseable fromTheStart = cold ? fault.begin(database) : null;
        Requests pinging = new Requests(url + "/ping/", PINGS_A_SECOND, patience, cold);
        Requests ordering = new Requests(url + "/orders/", fault.ordersASecond(), patience, cold);
        TimeUnit.SECONDS.sleep(cold ? 0 : CALM_SECONDS);

        AutoCloseable broken = fromTheStart != null ? fromTheStart : fault.begin(database);
        Requests tenant = fault == Fault.TENANT
                ? new Requests(url + "/orders/" + Fault.TENANT_PREFIX, 2 * fault.ordersASecond(), patience, true)
                : null;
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
        if (tenant != null) {
            tenant.stop();
        }
        TimeUnit.SECONDS.sleep(AFTER_SECONDS);
        List<Request> orders = ordering.finish();
        List<Request> pings = pinging.finish();

        Set<Long> committed = Set.copyOf(new JdbcTemplate(new DriverManagerDataSource(database.url))
                .queryForList("select id from orders", Long.class));
        List<Request> during = orders.stream()
                .filter(it -> (cold || it.sentAt() - began > 0) && it.sentAt() - back < 0)
                .toList();
        List<Request> after =
                orders.stream().filter(it -> it.sentAt() - back > 0).toList();
        return String.join(
                " | ",
                p99(pings.stream()
                        .filter(it -> it.sentAt() - began > 0 && it.sentAt() - back < 0)
                        .mapToLong(it -> it.endedAt() - it.sentAt())),
                "" + waiting,
                p99(store.getBean(Store.Routes.class).refusals.stream().mapToLong(Long::longValue)),
                100
                                * during.stream()
                                        .filter(it -> it.served() && it.endedAt() - back < 0)
                                        .count()
                                / during.size() + "%",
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
