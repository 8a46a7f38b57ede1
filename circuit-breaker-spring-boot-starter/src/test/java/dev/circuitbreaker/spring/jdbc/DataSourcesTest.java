package dev.circuitbreaker.spring.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.zaxxer.hikari.HikariDataSource;
import dev.circuitbreaker.core.CallTimeoutException;
import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.CircuitBreakerException;
import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.spring.CircuitProtected;
import dev.circuitbreaker.spring.testing.App;
import dev.circuitbreaker.testsupport.Postgres;
import io.micrometer.core.instrument.MeterRegistry;
import jakarta.persistence.EntityManager;
import java.io.IOException;
import java.net.http.HttpResponse;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.List;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.boot.ApplicationRunner;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.AutoConfigurationPackage;
import org.springframework.context.annotation.Bean;
import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceUtils;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionTemplate;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** A Boot application with JPA and a Hikari pool, on PostgreSQL. JDBC's timeouts take real time. */
@Tag("programs")
class DataSourcesTest {
    static Postgres postgres;
    static App app;
    static long countedAtStart;

    final CircuitBreaker db = app.breaker("db");
    final JdbcTemplate jdbc = app.bean(JdbcTemplate.class);
    final HikariDataSource pool = app.bean(HikariDataSource.class);
    final Orders orders = app.bean(Orders.class);

    @AutoConfigurationPackage
    static class Migration {
        @Bean
        ApplicationRunner slowMigration(JdbcTemplate jdbc) {
            return arguments -> jdbc.execute("create table orders (id int primary key); select pg_sleep(1.1)");
        }
    }

    @RestController
    static class Orders {
        private final EntityManager entities;

        Orders(EntityManager entities) {
            this.entities = entities;
        }

        @Transactional
        @GetMapping("/orders")
        public String count() {
            return entities.createNativeQuery("select count(*) from orders")
                    .getSingleResult()
                    .toString();
        }

        @Transactional
        @CircuitProtected(name = "orders", fallbackMethod = "unsaved")
        public String save() {
            return "saved";
        }

        @CircuitProtected(name = "orders", fallbackMethod = "unsaved")
        public String chargeThen(Runnable transaction) {
            transaction.run();
            return "saved";
        }

        String unsaved(CircuitBreakerException refusal) {
            return "not started, by " + refusal.getServiceName();
        }

        String unsaved(Exception cause) {
            return "partly done, and then " + cause.getClass().getSimpleName();
        }
    }

    @BeforeAll
    static void start() throws IOException {
        postgres = new Postgres().start();
        app = new App(
                WebApplicationType.SERVLET,
                List.of(Migration.class, Orders.class),
                App.EXPOSED,
                "test.with=jdbc,jpa",
                "spring.datasource.url=" + postgres.url,
                "spring.datasource.hikari.maximum-pool-size=2",
                "circuit-breaker.strict=true",
                "circuit-breaker.services.db.data-sources=dataSource",
                "circuit-breaker.services.db.failure-threshold=1",
                "circuit-breaker.services.db.half-open-max-attempts=1",
                "circuit-breaker.services.db.success-threshold=2",
                "circuit-breaker.services.db.max-concurrent-calls=2",
                "circuit-breaker.services.db.call-timeout=1s");
        countedAtStart = app.breaker("db").snapshot().successes();
    }

    @AfterAll
    static void stop() throws IOException {
        if (app != null) {
            app.close();
        }
        if (postgres != null) {
            postgres.close();
        }
    }

    @BeforeEach
    void close() {
        db.forceClose();
    }

    @AfterEach
    void nothingIsLeaked() {
        assertThat(db.snapshot().running()).hasValue(0);
        assertThat(pool.getHikariPoolMXBean().getActiveConnections()).isZero();
        assertThat(Thread.interrupted()).isFalse();
    }

    TransactionTemplate newTransaction() {
        TransactionTemplate template = new TransactionTemplate(app.bean(PlatformTransactionManager.class));
        template.setPropagationBehavior(TransactionDefinition.PROPAGATION_REQUIRES_NEW);
        return template;
    }

    @Test
    void workBeforeTheApplicationIsReadyIsNotProtected() {
        assertThat(countedAtStart).isZero();
        assertThat(orders.count()).isEqualTo("0");
    }

    @Test
    void anErrorThatTheDatabaseAnswersWithIsASuccess() throws SQLException {
        try (Connection other = postgres.connect()) {
            other.setAutoCommit(false);
            other.createStatement().execute("lock table orders");
            for (String sql :
                    List.of("selec", "select 1 / 0", "select * from absent", "begin; lock table orders nowait")) {
                assertThatThrownBy(() -> newTransaction().executeWithoutResult(it -> jdbc.execute(sql)))
                        .isInstanceOf(DataAccessException.class);
            }
        }
        assertThat(db.getState()).isEqualTo(CircuitState.CLOSED);
    }

    @Test
    void aLockedTableIsA504AndThenA503WithNoConnectionTaken() throws SQLException {
        try (Connection other = postgres.connect()) {
            other.setAutoCommit(false);
            other.createStatement().execute("lock table orders");
            assertThat(app.get("/orders").statusCode()).isEqualTo(504);
            await().until(() -> db.getState() == CircuitState.OPEN);
            HttpResponse<String> refused = app.get("/orders");
            assertThat(refused.statusCode()).isEqualTo(503);
            assertThat(refused.headers().firstValue("Retry-After")).hasValue("30");
        }
    }

    @Test
    void aRefusalThatSpringWrapsIsStillOneToFallbacks() {
        db.forceOpen();
        assertThat(orders.save()).isEqualTo("not started, by db");
        assertThat(orders.chargeThen(() -> newTransaction().executeWithoutResult(it -> {})))
                .isEqualTo("partly done, and then CircuitBreakerException");
        assertThat(app.breaker("orders").snapshot().failures()).isZero();
    }

    @Test
    void theWaitForAConnectionIsBoundedAndANestedOneSharesTheSlot() throws SQLException {
        try (Connection first = pool.getConnection();
                Connection second = pool.getConnection()) {
            assertThat(db.snapshot().running()).hasValue(1);
            assertThatThrownBy(pool::getConnection).isInstanceOf(CallTimeoutException.class);
            assertThat(db.getState()).isEqualTo(CircuitState.OPEN);
        }
    }

    @Test
    void aNestedTransactionDoesNotKeepItFromClosing() {
        db.acquire().failure(new IOException());
        app.clock.advance(Duration.ofSeconds(30));
        for (int i = 0; i < 2; i++) {
            newTransaction().executeWithoutResult(outer -> {
                newTransaction().executeWithoutResult(inner -> jdbc.execute("select 1"));
                db.run(() -> jdbc.execute("select 1"));
            });
        }
        assertThat(db.getState()).isEqualTo(CircuitState.CLOSED);
    }

    @Test
    void ourTimeoutsAreTakenOffAndShorterOnesStay() throws SQLException {
        CircuitBreakerConfig before = db.getConfig();
        db.reconfigure(before.toBuilder().callTimeout(Duration.ofSeconds(60)).build());
        Connection real;
        try (Connection connection = pool.getConnection();
                Statement statement = connection.createStatement()) {
            real = DataSourceUtils.getTargetConnection(connection).unwrap(Connection.class);
            assertThat(real.getNetworkTimeout())
                    .as("while nothing of ours watches")
                    .isZero();
            assertThat(statement.getConnection()).isEqualTo(connection).isSameAs(connection.unwrap(Connection.class));
            statement.execute("select 1");
            assertThat(statement.getQueryTimeout()).isZero();
            statement.setQueryTimeout(1);
            assertThatThrownBy(() -> statement.execute("select pg_sleep(30)")).isInstanceOf(SQLException.class);
        } finally {
            db.reconfigure(before);
        }
        assertThat(real.getNetworkTimeout()).isZero();
        assertThat(db.getState()).isEqualTo(CircuitState.OPEN);
    }

    @Test
    void aFrozenServerEndsAStatementAndItsTransaction() throws IOException {
        try {
            assertThatThrownBy(() -> newTransaction().executeWithoutResult(transaction -> {
                        assertThatCode(() -> postgres.signal("STOP")).doesNotThrowAnyException();
                        jdbc.execute("insert into orders values (1)");
                    }))
                    .isInstanceOf(CallTimeoutException.class);
            assertThat(db.getState()).isEqualTo(CircuitState.OPEN);
            db.forceClose();
            assertThatThrownBy(() -> jdbc.execute("select 1")).isInstanceOf(CallTimeoutException.class);
        } finally {
            postgres.signal("CONT");
        }
        awaitRecovery();
    }

    @Test
    void aKilledServerOpensIt() throws IOException {
        postgres.kill();
        try {
            assertThatThrownBy(orders::count).isInstanceOf(RuntimeException.class);
            assertThat(db.getState()).isEqualTo(CircuitState.OPEN);
        } finally {
            postgres.start();
        }
        awaitRecovery();
    }

    void awaitRecovery() {
        await().atMost(Duration.ofSeconds(30)).ignoreExceptions().until(() -> {
            app.clock.advance(Duration.ofSeconds(30));
            return orders.count().equals("0") && pool.getHikariPoolMXBean().getIdleConnections() == 2;
        });
    }

    @Test
    void thePoolsMetersHealthAndUnwrapKeepWorking() throws SQLException {
        try (Connection held = pool.getConnection()) {
            assertThat(app.bean(MeterRegistry.class)
                            .get("jdbc.connections.active")
                            .gauge()
                            .value())
                    .isEqualTo(1);
            assertThat(app.bean(MeterRegistry.class)
                            .get("hikaricp.connections.max")
                            .gauge()
                            .value())
                    .isEqualTo(2);
        }
        assertThat(app.bean(DataSource.class).unwrap(HikariDataSource.class).getMaximumPoolSize())
                .isEqualTo(2);
        db.forceOpen();
        assertThat(App.json(app.get("/actuator/health"), "$.status")).isEqualTo("UP");
    }
}
