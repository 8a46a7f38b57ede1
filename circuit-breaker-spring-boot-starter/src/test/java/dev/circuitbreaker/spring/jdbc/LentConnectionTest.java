package dev.circuitbreaker.spring.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.zaxxer.hikari.HikariDataSource;
import dev.circuitbreaker.core.CallTimeoutException;
import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerException;
import dev.circuitbreaker.spring.testing.Contexts;
import dev.circuitbreaker.testsupport.Postgres;
import java.io.IOException;
import java.io.StringReader;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.apache.commons.dbcp2.BasicDataSource;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.postgresql.PGConnection;
import org.postgresql.PGStatement;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** What the application and the next borrower see of a protected connection. JDBC's timeouts take real time. */
@Tag("programs")
class LentConnectionTest extends Contexts {
    static Postgres postgres;

    DataSource source;
    JdbcTemplate jdbc;
    CircuitBreaker db;

    interface Steps {
        void run() throws Exception;
    }

    @BeforeAll
    static void start() throws IOException {
        postgres = new Postgres().start();
        direct().execute("""
                create table entries (id int);
                create table slow (id int);
                create function pause() returns trigger language plpgsql as 'begin perform pg_sleep(1.8); return null; end';
                create constraint trigger pause after insert on slow initially deferred for each row execute function pause()""");
    }

    @AfterAll
    static void stop() throws IOException {
        if (postgres != null) {
            postgres.close();
        }
    }

    @BeforeEach
    void empty() {
        direct().execute("delete from entries");
    }

    static JdbcTemplate direct() {
        return new JdbcTemplate(new DriverManagerDataSource(postgres.url));
    }

    static HikariDataSource hikari(String options) {
        HikariDataSource pool = new HikariDataSource();
        pool.setJdbcUrl(postgres.url + options);
        pool.setMaximumPoolSize(1);
        return pool;
    }

    void with(Supplier<DataSource> pool, Steps steps) {
        runner.withBean("dataSource", DataSource.class, pool)
                .withPropertyValues(
                        "circuit-breaker.services.db.data-sources=dataSource",
                        "circuit-breaker.services.db.call-timeout=1s",
                        "circuit-breaker.services.db.max-concurrent-calls=2")
                .run(context -> {
                    source = context.getBean(DataSource.class);
                    jdbc = new JdbcTemplate(source);
                    db = breaker(context, "db");
                    steps.run();
                });
    }

    /** A thread's second connection shares its first one's slot, so this is how a test takes another. */
    static <T> T onNewThread(Callable<T> work) throws Exception {
        FutureTask<T> task = new FutureTask<>(work);
        new Thread(task).start();
        return task.get();
    }

    static void run(Connection connection, String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.execute(sql);
        }
    }

    List<Integer> entries() {
        return direct().queryForList("select id from entries order by id", Integer.class);
    }

    @Test
    void aVendorsOwnApiIsNotCutOffAndTheNextBorrowerGetsItsOwnAnswers() {
        with(() -> hikari(""), () -> {
            try (Connection connection = source.getConnection()) {
                run(connection, "listen news");
                PGConnection vendor = connection.unwrap(PGConnection.class);
                assertThat(vendor.getCopyAPI().copyIn("copy slow from stdin", new StringReader("1\n")))
                        .isEqualTo(1);
                var sent = CompletableFuture.runAsync(() -> direct().execute("select pg_sleep(1.8); notify news"));
                assertThat(vendor.getNotifications(0)).hasSize(1);
                sent.join();
            }

            assertThat(jdbc.queryForObject("select 1", Integer.class)).isEqualTo(1);
            assertThat(jdbc.queryForObject("select 2", Integer.class)).isEqualTo(2);
        });
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aTimeoutThatSkipsTheRollbackCommitsNothing(boolean throughSavepoint) {
        with(() -> hikari("&autosave=always"), () -> {
            assertThatThrownBy(() -> {
                        try (Connection connection = source.getConnection()) {
                            connection.setAutoCommit(false);
                            run(connection, "insert into entries values (1)");
                            Savepoint debited = connection.setSavepoint();
                            try {
                                run(connection, "select pg_sleep(30)");
                                connection.commit();
                            } catch (SQLException e) {
                                connection.rollback();
                            } finally {
                                if (throughSavepoint) {
                                    connection.rollback(debited);
                                }
                                connection.setAutoCommit(true);
                            }
                        }
                    })
                    .isInstanceOf(CallTimeoutException.class);

            assertThat(entries()).isEmpty();
        });
    }

    @Test
    void aTransactionGoesOnAfterATimeoutOnlyOnceItIsRolledBack() {
        with(() -> hikari("&autosave=always"), () -> {
            try (Connection connection = source.getConnection()) {
                connection.setAutoCommit(false);
                run(connection, "insert into entries values (1)");
                Savepoint before = connection.setSavepoint();
                for (String sql : List.of("select pg_sleep(30)", "commit")) {
                    assertThatThrownBy(() -> run(connection, sql)).isInstanceOf(CallTimeoutException.class);
                }
                assertThatThrownBy(connection::commit).isInstanceOf(CallTimeoutException.class);
                assertThat(entries()).isEmpty();

                connection.rollback(before);
                run(connection, "insert into entries values (2)");
                connection.commit();
            }

            assertThat(entries()).containsExactly(1, 2);
        });
    }

    @Test
    void aTransactionBegunInSqlIsNotLeftToTheNextBorrower() {
        with(() -> hikari(""), () -> {
            try (Connection connection = source.getConnection()) {
                run(connection, "begin; insert into entries values (1)");
                assertThatThrownBy(() -> run(connection, "select pg_sleep(30)"))
                        .isInstanceOf(CallTimeoutException.class);
            }

            jdbc.execute("insert into entries values (2)");
            assertThat(entries()).containsExactly(2);
        });
    }

    @Test
    void aCommitThatIsCutOffIsATimeoutWithAnUnknownResult() {
        with(() -> hikari(""), () -> {
            List<Integer> results = new ArrayList<>();

            assertThatThrownBy(() -> new TransactionTemplate(new JdbcTransactionManager(source))
                            .executeWithoutResult(transaction -> {
                                TransactionSynchronizationManager.registerSynchronization(
                                        new TransactionSynchronization() {
                                            @Override
                                            public void afterCompletion(int result) {
                                                results.add(result);
                                            }
                                        });
                                jdbc.execute("insert into slow values (1)");
                            }))
                    .isInstanceOf(CallTimeoutException.class);

            assertThat(results).containsExactly(TransactionSynchronization.STATUS_UNKNOWN);
            assertThat(counts(db)).containsExactly(0L, 1L, 0L);
            assertThat(jdbc.queryForObject("select 2", Integer.class)).isEqualTo(2);
        });
    }

    @Test
    void aFetchThatIsCutOffIsATimeout() {
        with(() -> hikari("&defaultRowFetchSize=1"), () -> {
            assertThatThrownBy(() -> new TransactionTemplate(new JdbcTransactionManager(source))
                            .execute(it -> jdbc.queryForList("select pg_sleep(n) from (values (0), (3)) as t(n)")))
                    .isInstanceOf(CallTimeoutException.class);

            assertThat(counts(db)).containsExactly(0L, 1L, 0L);
        });
    }

    @Test
    void aConnectionThatIsLostInAFetchIsAFailureEvenAfterACancel() {
        with(() -> hikari("&defaultRowFetchSize=1"), () -> {
            try (Connection connection = source.getConnection()) {
                connection.setAutoCommit(false);
                Statement statement = connection.createStatement();
                ResultSet rows = statement.executeQuery("select pg_backend_pid() from generate_series(1, 3)");
                rows.next();
                statement.cancel();
                direct().execute("select pg_terminate_backend(" + rows.getInt(1) + ", 5000)");

                assertThatThrownBy(rows::next).isInstanceOf(SQLException.class);
            }

            assertThat(counts(db)).containsExactly(0L, 1L, 0L);
        });
    }

    @Test
    void everyPathLeadsBackToTheSameConnection() {
        with(() -> new DriverManagerDataSource(postgres.url), () -> {
            Connection connection = source.getConnection();
            Statement statement = connection.createStatement();
            ResultSet rows = statement.executeQuery("select 1");

            assertThat(statement).isInstanceOf(PGStatement.class).isSameAs(rows.getStatement());
            assertThat(statement.getResultSet()).isSameAs(rows);
            assertThat(connection)
                    .isInstanceOf(PGConnection.class)
                    .isSameAs(connection.getMetaData().getConnection())
                    .isSameAs(
                            connection.getMetaData().getSchemas().getStatement().getConnection());
            rows.getStatement().getConnection().close();
            assertThat(counts(db)).containsExactly(1L, 0L, 0L);
        });
    }

    @Test
    void hikariEvictsOurConnection() {
        with(() -> hikari(""), () -> {
            Connection connection = source.getConnection();
            run(connection, "set application_name = 'last borrower'");

            source.unwrap(HikariDataSource.class).evictConnection(connection);

            assertThat(db.snapshot().running()).hasValue(0);
            assertThat(jdbc.queryForObject("show application_name", String.class))
                    .isNotEqualTo("last borrower");
        });
    }

    @Test
    void slotsComeBackWhenTomcatTakesBackAbandonedConnections() {
        var pool = new org.apache.tomcat.jdbc.pool.DataSource();
        pool.setUrl(postgres.url);
        pool.setDriverClassName("org.postgresql.Driver");
        pool.setInitialSize(0);
        pool.setRemoveAbandoned(true);
        pool.setRemoveAbandonedTimeout(1);
        pool.setTimeBetweenEvictionRunsMillis(100);
        with(() -> pool, () -> {
            onNewThread(source::getConnection);
            onNewThread(source::getConnection);
            assertThat(db.canExecute()).isFalse();

            await().until(() -> pool.getActive() == 0);

            assertThat(jdbc.queryForObject("select 1", Integer.class)).isEqualTo(1);
            assertThat(db.snapshot().running()).hasValue(0);
            assertThat(db.snapshot().rejected()).isZero();
        });
        pool.close();
    }

    @Test
    void leakedConnectionsDoNotKeepAnIdlePoolRefusedForGood() {
        BasicDataSource pool = new BasicDataSource();
        pool.setUrl(postgres.url);
        with(() -> pool, () -> {
            Connection busy = onNewThread(source::getConnection);
            Connection leaked = onNewThread(source::getConnection);
            assertThatThrownBy(source::getConnection).isInstanceOf(CircuitBreakerException.class);

            clock.advance(Duration.ofMinutes(1));
            run(busy, "select 1");

            assertThat(jdbc.queryForObject("select 1", Integer.class)).isEqualTo(1);
            assertThat(db.snapshot().running()).hasValue(1);
            run(leaked, "select 1");
        });
    }

    @Test
    void aLazySourcesReplicaIsProtectedApartFromItsPrimary() {
        var lazy = new LazyConnectionDataSourceProxy(new DriverManagerDataSource(postgres.url));
        lazy.setReadOnlyDataSource(new DriverManagerDataSource(postgres.url.replace("/postgres?", "/absent?")));
        with(() -> lazy, () -> {
            var reading = new TransactionTemplate(new JdbcTransactionManager(source));
            reading.setReadOnly(true);
            Runnable read = () -> reading.executeWithoutResult(it -> jdbc.execute("select 1"));
            for (int i = 0; i < 5; i++) {
                assertThatThrownBy(read::run).hasCauseInstanceOf(SQLException.class);
            }

            assertThatThrownBy(read::run).isInstanceOf(CircuitBreakerException.class);
            assertThat(jdbc.queryForObject("select 1", Integer.class)).isEqualTo(1);
        });
    }

    /** The recipe of docs/databases.md. */
    @Test
    void longWorkHasAPoolAndAServiceOfItsOwn() {
        runner.withBean("dataSource", DataSource.class, () -> hikari(""))
                .withBean("reportsDataSource", DataSource.class, () -> hikari(""))
                .withPropertyValues(
                        "circuit-breaker.services.db.data-sources=dataSource",
                        "circuit-breaker.services.db.call-timeout=1s",
                        "circuit-breaker.services.reports.data-sources=reportsDataSource",
                        "circuit-breaker.services.reports.call-timeout=10m")
                .run(context -> {
                    new JdbcTemplate(context.getBean("reportsDataSource", DataSource.class))
                            .execute("select pg_sleep(1.6)");

                    assertThat(counts(breaker(context, "reports"))).containsExactly(1L, 0L, 0L);
                    assertThat(counts(breaker(context, "db"))).containsExactly(0L, 0L, 0L);
                });
    }
}
