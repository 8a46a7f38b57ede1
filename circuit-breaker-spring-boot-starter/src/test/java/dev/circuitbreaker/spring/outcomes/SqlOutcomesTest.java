package dev.circuitbreaker.spring.outcomes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import com.zaxxer.hikari.HikariDataSource;
import dev.circuitbreaker.core.Outcome;
import dev.circuitbreaker.spring.testing.Contexts;
import dev.circuitbreaker.testsupport.MariaDb;
import dev.circuitbreaker.testsupport.Postgres;
import java.io.IOException;
import java.sql.BatchUpdateException;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.dao.DataAccessException;
import org.springframework.dao.DataIntegrityViolationException;
import org.springframework.jdbc.UncategorizedSQLException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.support.SQLExceptionSubclassTranslator;

/** How each vendor's errors count, on a protected data source and through an annotation. */
class SqlOutcomesTest extends Contexts {
    enum Kind {
        LOST,
        TROUBLE,
        BAD_DATA,
        /** An answer on a data source, and like any unknown exception elsewhere. */
        OTHER
    }

    private static void assertKind(Kind kind, SQLException error) {
        String what = error.getSQLState() + " " + error.getErrorCode() + " " + error;
        boolean trouble = kind == Kind.LOST || kind == Kind.TROUBLE;
        assertThat(SqlTrouble.is(error)).as("trouble: %s", what).isEqualTo(trouble);
        assertThat(SqlTrouble.isLost(error)).as("lost: %s", what).isEqualTo(kind == Kind.LOST);
        Throwable translated = new SQLExceptionSubclassTranslator().translate("task", null, error);
        Stream.of(error, new UncategorizedSQLException("task", null, error), translated == null ? error : translated)
                .forEach(thrown -> assertThat(new DatabaseOutcomes().ofException(thrown))
                        .as("%s from %s", thrown.getClass(), what)
                        .isEqualTo(
                                kind == Kind.BAD_DATA
                                        ? Outcome.SUCCESS
                                        : trouble ? Outcome.UNAVAILABLE : Outcome.FAILURE));
        assertThat(new DatabaseOutcomes().ofException(new DataIntegrityViolationException("wrapper", error)))
                .as("wrapped: %s", what)
                .isEqualTo(trouble ? Outcome.UNAVAILABLE : Outcome.SUCCESS);
    }

    private static void run(Connection connection, String... statements) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            for (String sql : statements) {
                statement.execute(sql);
            }
        }
    }

    private static SQLException error(Connection connection, String... statements) {
        return assertThrows(SQLException.class, () -> run(connection, statements));
    }

    /** Runs a statement with one parameter as a batch. */
    private static SQLException batchError(Connection connection, String sql, Object... values) throws SQLException {
        try (PreparedStatement statement = connection.prepareStatement(sql)) {
            for (Object value : values) {
                statement.setObject(1, value);
                statement.addBatch();
            }
            return assertThrows(SQLException.class, statement::executeBatch);
        }
    }

    /** The states are those of mssql-jdbc's SQLServerException, ojdbc's errorMap.xml and MySQL's list of errors. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            SQL Server lock timeout     | S0051 | 1222  | TROUBLE
            with xopenStates            | 42000 | 1222  | TROUBLE
            SQL Server log full         | S0002 | 9002  | TROUBLE
            SQL Server disk full        | S0002 | 1101  | TROUBLE
            SQL Server memory           | S0123 | 701   | TROUBLE
            SQL Server killed           | S0001 | 596   | LOST
            SQL Server deadlock         | 40001 | 1205  | OTHER
            with xopenStates            | 42000 | 1205  | OTHER
            SQL Server no implicit cast | S0003 | 257   | OTHER
            SQL Server too long         | S0001 | 2628  | BAD_DATA
            SQL Server THROW            | S0001 | 50001 | BAD_DATA
            Oracle tablespace full      | 72000 | 1653  | TROUBLE
            Oracle shared memory        | 61000 | 4031  | TROUBLE
            Oracle archiver stuck       | 64000 | 257   | TROUBLE
            Oracle WAIT expired         | 99999 | 30006 | TROUBLE
            Oracle no handler           | 66000 | 12516 | TROUBLE
            Oracle lost contact         | 63000 | 3135  | LOST
            Oracle NOWAIT               | 61000 | 54    | OTHER
            Oracle deadlock             | 61000 | 60    | OTHER
            Oracle not a data file      | 64000 | 1205  | OTHER
            Oracle too long             | 72000 | 12899 | BAD_DATA
            Oracle application error    | 72000 | 20001 | BAD_DATA
            MySQL columns differ        | 21000 | 1222  | BAD_DATA
            MySQL bad default           | 42000 | 1101  | OTHER
            MySQL unknown error         | HY000 | 1105  | OTHER
            MySQL NOWAIT                | HY000 | 3572  | OTHER
            MariaDB unknown trigger     | HY000 | 4031  | OTHER
            PostgreSQL long transaction | 25P04 | 0     | LOST
            PostgreSQL disk full        | 53100 | 0     | TROUBLE
            PostgreSQL aborted          | 25P02 | 0     | OTHER
            No state                    |       | 1205  | OTHER
            """)
    void aCodeCountsOnlyBesideItsVendorsState(String meaning, String state, int code, Kind kind) {
        assertKind(kind, new SQLException(meaning, state, code));
    }

    @Test
    void troubleAnywhereInABatchWins() {
        SQLException batch = new BatchUpdateException("duplicate", "23000", 2627, new int[0]);
        batch.setNextException(new SQLException("duplicate", "23000", 2627));
        assertKind(Kind.BAD_DATA, batch);
        batch.setNextException(new SQLException("wrapper", new SQLException("log full", "S0002", 9002)));
        assertKind(Kind.TROUBLE, batch);
    }

    @Test
    void aCircleOfErrorsEnds() {
        SQLException first = new SQLException("first");
        SQLException second = new SQLException("second", first);
        first.initCause(second);
        first.setNextException(first);
        assertThat(SqlTrouble.is(first)).isFalse();
    }

    @Test
    void aPoolsTimeoutIsTroubleWhateverStateItBorrows() {
        try (HikariDataSource pool = new HikariDataSource()) {
            pool.setJdbcUrl("jdbc:h2:mem:borrowed");
            pool.setConnectionInitSql("select 1 / 0");
            pool.setInitializationFailTimeout(-1);
            pool.setConnectionTimeout(250);
            assertKind(Kind.TROUBLE, assertThrows(SQLException.class, pool::getConnection));
        }
    }

    @Nested
    @TestInstance(TestInstance.Lifecycle.PER_CLASS)
    class OnMariaDb {
        private MariaDb server;

        @BeforeAll
        void start() throws IOException, SQLException {
            server = new MariaDb().start();
            try (Connection connection = server.connect()) {
                run(
                        connection,
                        "create table shirts (id int primary key, size enum('S', 'L'))",
                        "insert into shirts values (1, 'S')",
                        "create table vetoed (id int)",
                        "create trigger veto before insert on vetoed for each row signal sqlstate '45000'",
                        "set max_heap_table_size = 16384",
                        "create table small (id bigint) engine = memory");
            }
        }

        @AfterAll
        void stop() throws IOException {
            if (server != null) {
                server.close();
            }
        }

        List<String> drivers() {
            return List.of(server.url, server.mysqlUrl);
        }

        @ParameterizedTest
        @MethodSource("drivers")
        void badDataIsAnAnswer(String url) throws SQLException {
            try (Connection connection = DriverManager.getConnection(url)) {
                for (String sql : List.of(
                        "insert into shirts values (2, 'XXL')",
                        "insert into shirts values (1, 'S')",
                        "insert into shirts (size) values ('S')",
                        "insert into vetoed values (1)",
                        "signal sqlstate 'U0001'",
                        "signal sqlstate '45000' set mysql_errno = 1205",
                        "signal sqlstate 'HY000' set mysql_errno = 3819")) {
                    assertKind(Kind.BAD_DATA, error(connection, sql));
                }
                assertKind(Kind.BAD_DATA, batchError(connection, "insert into shirts values (?, 'XXL')", 2, 3));
                assertKind(Kind.BAD_DATA, batchError(connection, "insert into vetoed values (?)", 2, 3));
                assertKind(Kind.OTHER, error(connection, "selec 1"));
                assertKind(Kind.OTHER, error(connection, "signal sqlstate '40001' set mysql_errno = 1213"));
            }
        }

        @ParameterizedTest
        @MethodSource("drivers")
        void timeoutsAndExhaustionAreTrouble(String url) throws SQLException {
            try (Connection holder = server.connect();
                    Connection connection = DriverManager.getConnection(url)) {
                run(holder, "begin", "select * from shirts for update");
                run(connection, "set innodb_lock_wait_timeout = 0");
                for (String sql : List.of(
                        "delete from shirts",
                        "set statement max_statement_time = 0.01 for select sleep(5) from shirts",
                        "insert into small select seq from seq_1_to_100000",
                        // Only MySQL has the first, and the others are hard to bring about.
                        "signal sqlstate 'HY000' set mysql_errno = 3024",
                        "signal sqlstate 'HY000' set mysql_errno = 1021",
                        "signal sqlstate 'HY000' set mysql_errno = 1041",
                        "signal sqlstate 'HY001' set mysql_errno = 1037",
                        "signal sqlstate '42000' set mysql_errno = 1203")) {
                    assertKind(Kind.TROUBLE, error(connection, sql));
                }
                assertKind(Kind.TROUBLE, batchError(connection, "delete from shirts where id = ?", 1, 1));
                run(holder, "rollback");
            }
        }

        @ParameterizedTest
        @MethodSource("drivers")
        void aKilledSessionIsLost(String url) throws SQLException {
            try (Connection connection = DriverManager.getConnection(url)) {
                assertKind(Kind.LOST, error(connection, "kill connection_id()"));
                assertKind(Kind.LOST, error(connection, "select 1"));
            }
        }

        @ParameterizedTest
        @MethodSource("drivers")
        void aProtectedDataSourceCountsThemSo(String url) {
            runner.withBean("dataSource", DataSource.class, () -> new DriverManagerDataSource(url))
                    .withPropertyValues("circuit-breaker.services.db.data-sources=dataSource")
                    .run(context -> {
                        JdbcTemplate jdbc = new JdbcTemplate(context.getBean(DataSource.class));
                        for (int i = 0; i < 5; i++) {
                            assertThrows(
                                    DataAccessException.class,
                                    () -> jdbc.update("insert into shirts values (2, 'XXL')"));
                            assertThrows(DataAccessException.class, () -> jdbc.update("insert into vetoed values (1)"));
                        }
                        assertThat(counts(breaker(context, "db")).get(1)).isZero();
                        assertThrows(
                                DataAccessException.class,
                                () -> jdbc.update("insert into small select seq from seq_1_to_100000"));
                        assertThat(counts(breaker(context, "db")).get(1)).isOne();
                    });
        }
    }

    @Test
    void onPostgres() throws IOException, SQLException {
        try (Postgres server = new Postgres().start();
                Connection holder = server.connect();
                Connection connection = server.connect()) {
            run(holder, "create table timeouts (id int primary key)", "insert into timeouts values (1)");
            assertKind(Kind.BAD_DATA, batchError(connection, "insert into timeouts values (?)", 2, 1));
            assertKind(Kind.BAD_DATA, error(connection, "do $$ begin raise 'no'; end $$"));
            run(holder, "begin", "select * from timeouts for update");
            assertKind(Kind.OTHER, error(connection, "select * from timeouts for update nowait"));
            assertKind(Kind.TROUBLE, error(connection, "set lock_timeout = 10", "delete from timeouts"));
            assertKind(Kind.TROUBLE, batchError(connection, "delete from timeouts where id = ?", 1, 1));
            run(holder, "set idle_in_transaction_session_timeout = 10");
            run(connection, "set lock_timeout = 0", "delete from timeouts");
            assertKind(Kind.LOST, error(holder, "select 1"));
            assertKind(Kind.LOST, error(connection, "select pg_terminate_backend(pg_backend_pid())"));
        }
    }
}
