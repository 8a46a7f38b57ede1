package dev.circuitbreaker.database;

import static java.util.Objects.requireNonNull;

import dev.circuitbreaker.testsupport.Postgres;
import io.github.resilience4j.circuitbreaker.CircuitBreaker;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import javax.sql.DataSource;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.context.ConfigurableApplicationContext;

/** Times {@code select 1} through one pool, with and without protection by turns, so that drift meets both alike. */
public final class Overhead {
    private static final int TURNS = 30_000;

    /** A query timeout leaves work for the driver's timer thread, which would otherwise be charged to the next way. */
    private static final int IN_A_ROW = 100;

    private Overhead() {}

    public static void main(String[] args) throws Exception {
        System.out.println("""
                The median time to borrow a connection for `select 1`.

                | `call-timeout` | Unprotected | With JDBC's network timeout | With its query timeout too | Protected | Overhead | Resilience4j |
                |---|---|---|---|---|---|---|""");
        try (Postgres database = new Postgres()) {
            database.start();
            System.out.println("| none | " + measure(database) + " |");
            System.out.println("| 2s | " + measure(database, "circuit-breaker.services.db.call-timeout=2s") + " |");
        }
    }

    private static String measure(Postgres database, String... more) throws SQLException {
        List<String> settings = new ArrayList<>(List.of(more));
        settings.add("circuit-breaker.services.db.data-sources=dataSource");
        settings.add("circuit-breaker.services.db.preset=adaptive");
        try (ConfigurableApplicationContext store = Store.start(database, Store.POOL, settings)) {
            DataSource guarded = store.getBean(DataSource.class);
            DataSource bare = (DataSource) requireNonNull(AopProxyUtils.getSingletonTarget(guarded));
            long[][] nanos = new long[5][TURNS];
            CircuitBreaker theirs = CircuitBreaker.ofDefaults("db");
            // The first pass warms up, and the second writes over it.
            for (int from = 0; from < 2 * TURNS; from += IN_A_ROW) {
                for (int way = 0; way < nanos.length; way++) {
                    for (int turn = from; turn < from + IN_A_ROW; turn++) {
                        nanos[way][turn % TURNS] = way == 4
                                ? selectThrough(theirs, bare, more.length > 0)
                                : select(way == 3 ? guarded : bare, way == 1 || way == 2, way == 2);
                    }
                }
            }
            return String.format(
                    Locale.ROOT,
                    "%.1f us | %.1f us | %.1f us | %.1f us | %+.1f%% | %.1f us",
                    median(nanos[0]) / 1000,
                    median(nanos[1]) / 1000,
                    median(nanos[2]) / 1000,
                    median(nanos[3]) / 1000,
                    100 * (median(nanos[3]) / median(nanos[0]) - 1),
                    median(nanos[4]) / 1000);
        }
    }

    /** It cannot time a statement, so that is left to JDBC's timeouts. */
    private static long selectThrough(CircuitBreaker theirs, DataSource bare, boolean timeouts) throws SQLException {
        long start = System.nanoTime();
        theirs.acquirePermission();
        theirs.onSuccess(select(bare, timeouts, timeouts), TimeUnit.NANOSECONDS);
        return System.nanoTime() - start;
    }

    private static long select(DataSource source, boolean networkTimeout, boolean queryTimeout) throws SQLException {
        long start = System.nanoTime();
        try (Connection connection = source.getConnection();
                PreparedStatement statement = connection.prepareStatement("select 1")) {
            if (networkTimeout) {
                connection.setNetworkTimeout(Runnable::run, 2500);
            }
            if (queryTimeout) {
                statement.setQueryTimeout(2);
            }
            try (ResultSet rows = statement.executeQuery()) {
                rows.next();
            }
        }
        return System.nanoTime() - start;
    }

    private static double median(long[] nanos) {
        Arrays.sort(nanos);
        return (double) nanos[nanos.length / 2];
    }
}
