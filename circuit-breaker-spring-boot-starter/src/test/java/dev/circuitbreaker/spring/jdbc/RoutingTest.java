package dev.circuitbreaker.spring.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.circuitbreaker.core.CircuitBreakerException;
import dev.circuitbreaker.spring.testing.Contexts;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.support.TransactionTemplate;

/** Each target of a routing data source is judged alone. */
class RoutingTest extends Contexts {
    private final Map<Object, Object> databases =
            new HashMap<>(Map.of("up", h2("up"), "down", h2("down;IFEXISTS=TRUE")));
    private String tenant;
    private int ownCalls;

    private static DataSource h2(String name) {
        return new DriverManagerDataSource("jdbc:h2:mem:" + name);
    }

    static class Router extends AbstractRoutingDataSource {
        private final Supplier<Object> key;

        Router(Supplier<Object> key, Map<Object, Object> targets) {
            this.key = key;
            setTargetDataSources(targets);
            initialize();
        }

        @Override
        protected Object determineCurrentLookupKey() {
            return key.get();
        }
    }

    private Router router(String kind, Supplier<Object> key) {
        return switch (kind) {
            case "nested" -> new Router(() -> "eu", Map.of("eu", new Router(key, databases)));
            case "own targets" ->
                new Router(key, Map.of()) {
                    @Override
                    protected DataSource determineTargetDataSource() {
                        return (DataSource) databases.get(key.get());
                    }
                };
            case "own getConnection" ->
                new Router(key, databases) {
                    @Override
                    public Connection getConnection() throws SQLException {
                        ownCalls++;
                        return super.getConnection();
                    }
                };
            default -> new Router(key, databases);
        };
    }

    private ApplicationContextRunner with(DataSource source) {
        return runner.withBean("dataSource", DataSource.class, () -> source)
                .withPropertyValues(
                        "circuit-breaker.services.db.data-sources=dataSource",
                        "circuit-breaker.services.db.call-timeout=2s");
    }

    private String query(ApplicationContext context, String as) {
        tenant = as;
        return new JdbcTemplate(context.getBean(DataSource.class))
                .queryForObject("select lower(database())", String.class);
    }

    @ParameterizedTest
    @ValueSource(strings = {"plain", "lazy", "nested", "own targets", "own getConnection"})
    void oneTenantsOutageRefusesNoOther(String kind) {
        Router router = router(kind, () -> tenant);
        tenant = "up";
        with(kind.equals("lazy") ? new LazyConnectionDataSourceProxy(router) : router)
                .run(context -> {
                    assertThat(query(context, "up")).isEqualTo("up");
                    for (int i = 0; i < 5; i++) {
                        assertThatThrownBy(() -> query(context, "down")).hasCauseInstanceOf(SQLException.class);
                    }
                    assertThatThrownBy(() -> query(context, "down"))
                            .isInstanceOf(CircuitBreakerException.class)
                            .hasMessageContaining("down'");
                    assertThat(query(context, "up")).isEqualTo("up");
                    assertThat(ownCalls).isEqualTo(kind.equals("own getConnection") ? 7 : 0);

                    breaker(context, "db").forceOpen();
                    assertThatThrownBy(() -> query(context, "up")).isInstanceOf(CircuitBreakerException.class);
                });
    }

    @Test
    void anUnknownTenantIsNoFailureAndMayBeAddedLater() {
        Router router = router("plain", () -> tenant);
        with(router).run(context -> {
            for (int i = 0; i < 6; i++) {
                assertThatThrownBy(() -> query(context, "new")).hasStackTraceContaining("Cannot determine target");
            }
            databases.put("new", h2("new"));
            router.initialize();
            assertThat(query(context, "new")).isEqualTo("new");
            assertThat(counts(breaker(context, "db"))).containsExactly(1L, 0L, 0L);
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"plain", "own getConnection"})
    void replicasStillTakeTurns(String kind) {
        databases.put("also", h2("also"));
        int[] turn = {0};
        with(router(kind, () -> List.of("up", "also").get(turn[0]++ % 2)))
                .run(context -> assertThat(
                                Stream.generate(() -> query(context, null)).limit(4))
                        .containsExactly("up", "also", "up", "also"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"plain", "own getConnection"})
    void aKeyThatIsReadOnceLeadsToItsOwnDatabase(String kind) {
        Router router = router(kind, () -> {
            String once = tenant;
            tenant = null;
            return once;
        });
        router.setDefaultTargetDataSource(h2("main"));
        with(router)
                .run(context -> assertThat(Stream.of("up", null, "up", "up").map(as -> query(context, as)))
                        .containsExactly("up", "main", "up", "up"));
    }

    @Test
    void aRouterThatChoosesInItsOwnCodeIsJudgedAsOne() {
        ThreadLocal<String> chosen = new ThreadLocal<>();
        Router router = new Router(chosen::get, databases) {
            @Override
            public Connection getConnection() throws SQLException {
                chosen.set(tenant);
                try {
                    return super.getConnection();
                } finally {
                    chosen.remove();
                }
            }
        };
        with(router).run(context -> {
            assertThat(query(context, "up")).isEqualTo("up");
            assertThatThrownBy(() -> query(context, "unknown")).hasStackTraceContaining("Cannot determine target");
            assertThat(breaker(context, "db").snapshot().failures()).isZero();

            breaker(context, "db").forceOpen();
            assertThatThrownBy(() -> query(context, "up")).isInstanceOf(CircuitBreakerException.class);
        });
    }

    @Test
    void aRouterThatCannotMakeItsTargetIsAskedOnce() {
        Router router = router("own targets", () -> {
            throw new IllegalStateException("pool " + ++ownCalls + " has not started");
        });
        with(router)
                .run(context -> assertThatThrownBy(() -> query(context, "up"))
                        .hasStackTraceContaining("pool 1 has not started"));
    }

    @Test
    void aLazyTargetStillSendsReadsToItsReplica() {
        var lazy = new LazyConnectionDataSourceProxy(h2("primary"));
        lazy.setReadOnlyDataSource(h2("replica"));
        databases.put("lazy", lazy);
        tenant = "lazy";
        with(router("plain", () -> tenant)).run(context -> {
            var reading = new TransactionTemplate(new JdbcTransactionManager(context.getBean(DataSource.class)));
            reading.setReadOnly(true);
            assertThat(reading.<String>execute(status -> query(context, "lazy")))
                    .isEqualTo("replica");
            assertThat(query(context, "lazy")).isEqualTo("primary");

            breaker(context, "db").forceOpen();
            assertThatThrownBy(() -> query(context, "lazy")).isInstanceOf(CircuitBreakerException.class);
        });
    }
}
