package dev.circuitbreaker.spring.jdbc;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import dev.circuitbreaker.core.CallTimeoutException;
import dev.circuitbreaker.spring.autoconfigure.CircuitProtectionAutoConfiguration;
import dev.circuitbreaker.testsupport.MariaDb;
import dev.circuitbreaker.testsupport.Postgres;
import dev.circuitbreaker.testsupport.Programs;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import javax.sql.DataSource;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.h2.tools.Server;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;

/**
 * Each setup here starts with no warning, so the timeout must bound it. The server is frozen once for all of them. It
 * prints how long each call waited.
 */
@Tag("programs")
class FrozenServerTest {
    /** Under 10 s, which is the shortest of the waits that the settings cure. */
    private static final Duration PATIENCE = Duration.ofSeconds(9);

    private static final String TOMCAT = "tomcat testOnBorrow=true validationQueryTimeout=1 ";
    private static final String DBCP2 = "dbcp2 testOnBorrow=false ";
    private static final String OWN_WAITS =
            " connectionTimeout=2000 validationTimeout=2000 initializationFailTimeout=-1 ";

    interface Signals {
        void send(String name) throws IOException;
    }

    @Test
    void postgres() throws Exception {
        String cancel = "&cancelSignalTimeout=1";
        String driver = cancel + " &loginTimeout=2";
        String started = "started " + cancel;
        String[] setups = {
            "hikari",
            started,
            "subclassed" + OWN_WAITS,
            "decorated" + OWN_WAITS + cancel,
            "routed" + OWN_WAITS + cancel,
            TOMCAT + driver,
            DBCP2 + driver,
            "unpooled " + driver
        };
        try (Postgres server = new Postgres().start()) {
            freeze(server.url, server::signal, setups);
            // The driver cancels on one thread, so only the first of several statements waits for that.
            for (String alone : Boolean.getBoolean("thorough") ? List.of(setups) : List.of(started)) {
                freeze(server.url, server::signal, alone);
            }
        }
    }

    @Test
    @EnabledIfSystemProperty(named = "thorough", matches = "true", disabledReason = "Runs with -Pthorough")
    void mariaDbWithEitherDriver() throws Exception {
        try (MariaDb server = new MariaDb().start()) {
            String own = "&connectTimeout=2000";
            freeze(server.url, server::signal, "hikari", "started", TOMCAT + own, DBCP2 + own, "unpooled " + own);
            String mysql = "&socketTimeout=3000";
            freeze(server.mysqlUrl, server::signal, "hikari", TOMCAT + mysql, DBCP2 + mysql, "unpooled " + mysql);
        }
    }

    @Test
    @EnabledIfSystemProperty(named = "thorough", matches = "true", disabledReason = "Runs with -Pthorough")
    void h2OverTcp() throws Exception {
        String port = "" + Programs.freePort();
        String url = "jdbc:h2:tcp://127.0.0.1:" + port + "/mem:frozen;DB_CLOSE_DELAY=-1";
        Process server = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-Dh2.bindAddress=127.0.0.1",
                        "-cp",
                        Path.of(Server.class
                                        .getProtectionDomain()
                                        .getCodeSource()
                                        .getLocation()
                                        .toURI())
                                .toString(),
                        Server.class.getName(),
                        "-tcp",
                        "-tcpPort",
                        port,
                        "-ifNotExists")
                .start();
        try {
            await().atMost(Duration.ofSeconds(30)).ignoreExceptions().until(() -> {
                DriverManager.getConnection(url).close();
                return true;
            });
            Signals signals = name -> new ProcessBuilder("sh", "-c", "kill -" + name + " " + server.pid())
                    .start()
                    .onExit()
                    .join();
            String driver = ";NETWORK_TIMEOUT=3000";
            freeze(url, signals, "hikari " + driver, TOMCAT + driver, DBCP2 + driver, "unpooled " + driver);
        } finally {
            server.destroyForcibly();
        }
    }

    private static void freeze(String url, Signals signals, String... setups) throws Exception {
        Map<String, ThrowingCallable> calls = new LinkedHashMap<>();
        ExecutorService threads = Executors.newCachedThreadPool();
        try (AnnotationConfigApplicationContext context = start(url, setups)) {
            for (int i = 0; i < setups.length; i++) {
                DataSource used = context.getBean("used" + i, DataSource.class);
                Connection held = used.getConnection();
                Statement statement = held.createStatement();
                calls.put(setups[i] + ", a statement", () -> {
                    try (held;
                            statement) {
                        statement.execute("select 1");
                    }
                });
                // With no test on borrow the pool has no wait, and the first statement has it instead.
                if (!setups[i].startsWith(DBCP2)) {
                    calls.put(setups[i] + ", an idle connection", used::getConnection);
                }
                if (context.containsBean("unused" + i)) {
                    DataSource unused = context.getBean("unused" + i, DataSource.class);
                    calls.put(setups[i] + ", a new connection", unused::getConnection);
                }
            }
            // Hikari sets this for the whole JVM, and it would bound the other pools' logins.
            DriverManager.setLoginTimeout(0);
            // Hikari tests only a connection that has been idle for half a second.
            Thread.sleep(600);
            signals.send("STOP");
            try {
                assertAllTimeOut(calls, threads);
            } finally {
                signals.send("CONT");
            }
            context.getBeansOfType(DataSource.class)
                    .forEach((bean, pool) -> await(bean)
                            .pollDelay(Duration.ZERO)
                            .ignoreExceptions()
                            .until(() -> new JdbcTemplate(pool).queryForObject("select 7", int.class) == 7));
        } finally {
            threads.shutdownNow();
        }
    }

    private static void assertAllTimeOut(Map<String, ThrowingCallable> calls, ExecutorService threads) {
        long start = System.nanoTime();
        Map<String, Future<Throwable>> ends = new LinkedHashMap<>();
        calls.forEach((name, call) -> ends.put(name, threads.submit(() -> {
            Throwable thrown = catchThrowable(call);
            System.out.printf("%.1f s: %s%n", (System.nanoTime() - start) / 1e9, name);
            return thrown;
        })));
        assertThat(ends)
                .allSatisfy((name, end) -> assertThat(end)
                        .as(name)
                        .succeedsWithin(
                                PATIENCE.minusNanos(System.nanoTime() - start).toMillis(), MILLISECONDS)
                        .isInstanceOf(CallTimeoutException.class));
    }

    /** Start-up work fills one pool of each setup, as Flyway or JPA would. Where it can, it has a twin that is empty. */
    private static AnnotationConfigApplicationContext start(String url, String... setups) {
        AnnotationConfigApplicationContext context = new AnnotationConfigApplicationContext();
        context.register(CircuitProtectionAutoConfiguration.class);
        TestPropertyValues.of("circuit-breaker.strict=all", "circuit-breaker.defaults.call-timeout=2s")
                .applyTo(context);
        for (int i = 0; i < setups.length; i++) {
            String setup = setups[i];
            String used = "used" + i;
            boolean hasTwin = !setup.startsWith("started") && !setup.startsWith("unpooled");
            for (String bean : hasTwin ? List.of(used, "unused" + i) : List.of(used)) {
                context.registerBean(
                        bean,
                        DataSource.class,
                        () -> PoolSetup.make(setup, url),
                        definition -> definition.setDestroyMethodName("(inferred)"));
                TestPropertyValues.of("circuit-breaker.services." + bean + ".data-sources=" + bean)
                        .applyTo(context);
            }
            context.registerBean(
                    "migration" + i,
                    SmartInitializingSingleton.class,
                    () -> () -> fill(context.getBean(used, DataSource.class)));
        }
        context.refresh();
        return context;
    }

    private static void fill(DataSource pool) {
        try {
            List<Connection> all = new ArrayList<>();
            while (all.size() < PoolSetup.SIZE) {
                all.add(pool.getConnection());
            }
            for (Connection connection : all) {
                connection.close();
            }
        } catch (SQLException failure) {
            throw new IllegalStateException(failure);
        }
    }
}
