package dev.circuitbreaker.spring.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.zaxxer.hikari.HikariDataSource;
import dev.circuitbreaker.core.CircuitBreakerException;
import dev.circuitbreaker.spring.testing.App;
import dev.circuitbreaker.spring.testing.Contexts;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import javax.sql.DataSource;
import org.h2.jdbcx.JdbcDataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;
import org.springframework.jdbc.datasource.lookup.AbstractRoutingDataSource;

/** Which beans are protected, and how they may be put together. */
class DataSourceWiringTest extends Contexts {
    static class Sources {
        @Bean({"first", "main"})
        HikariDataSource first() {
            HikariDataSource pool = new HikariDataSource();
            pool.setJdbcUrl("jdbc:h2:mem:first");
            pool.setMaximumPoolSize(1);
            return pool;
        }

        /** Its class is final. */
        @Bean
        DataSource second() {
            JdbcDataSource source = new JdbcDataSource();
            source.setURL("jdbc:h2:mem:second");
            return source;
        }

        @Bean
        DataSource routing(HikariDataSource first) {
            AbstractRoutingDataSource routing = new AbstractRoutingDataSource() {
                @Override
                protected Object determineCurrentLookupKey() {
                    return "first";
                }
            };
            routing.setTargetDataSources(Map.of("first", first));
            return routing;
        }

        @Bean
        DataSource lazy(HikariDataSource first) {
            return new LazyConnectionDataSourceProxy(first);
        }
    }

    ApplicationContextRunner listing(String beans) {
        return runner.withUserConfiguration(Sources.class)
                .withPropertyValues("circuit-breaker.services.db.dataSources=" + beans);
    }

    @ParameterizedTest
    @CsvSource({"'first,second'", "'lazy,routing'"})
    void noHealthCheckIsRefusedHoweverItReachesThePool(String listed) {
        try (App app = new App(
                WebApplicationType.SERVLET,
                List.of(Sources.class),
                "test.with=jdbc",
                "management.endpoint.health.show-details=always",
                "circuit-breaker.services.db.data-sources=" + listed)) {
            breaker(app.context, "db").forceOpen();
            var health = app.get("/actuator/health/db");
            assertThat(App.json(health, "$.status")).isEqualTo("UP");
            assertThat(health.body()).contains("first", "second", "routing", "lazy");
            assertThatThrownBy(() -> query(app.context, "lazy")).isInstanceOf(CircuitBreakerException.class);
        }
    }

    static void query(ApplicationContext context, String bean) {
        new JdbcTemplate(context.getBean(bean, DataSource.class)).execute("select 1");
    }

    @ParameterizedTest
    @CsvSource({
        "first,first",
        "main,first",
        "second,second",
        "routing,routing",
        "first,routing",
        "'routing,first',routing"
    })
    void aConnectionIsOneCall(String listed, String used) {
        listing(listed).run(context -> {
            query(context, used);
            assertThat(counts(breaker(context, "db"))).containsExactly(1L, 0L, 0L);
            breaker(context, "db").forceOpen();
            assertThatThrownBy(() -> query(context, used)).isInstanceOf(CircuitBreakerException.class);
        });
    }

    @Test
    void aLazyConnectionIsACallOnlyOnceItIsUsed() {
        listing("lazy").run(context -> {
            query(context, "lazy");
            breaker(context, "db").forceOpen();
            context.getBean("lazy", DataSource.class).getConnection().close();
            assertThat(breaker(context, "db").snapshot().rejected()).isZero();
            assertThatThrownBy(() -> query(context, "lazy")).isInstanceOf(CircuitBreakerException.class);
        });
    }

    @Test
    void eachServiceHasItsOwnDataSources() {
        listing("first")
                .withPropertyValues("circuit-breaker.services.reports.data-sources=second")
                .run(context -> {
                    breaker(context, "db").forceOpen();
                    query(context, "second");
                    assertThat(counts(breaker(context, "reports"))).containsExactly(1L, 0L, 0L);
                });
    }

    @Test
    void aQueryTimeoutThatTheDriverKeepsIsTakenOffAgain() {
        listing("first")
                .withPropertyValues("circuit-breaker.services.db.call-timeout=2500ms")
                .run(context -> {
                    try (Connection connection =
                            context.getBean("first", DataSource.class).getConnection()) {
                        String sql =
                                "select setting_value from information_schema.settings where setting_name = 'QUERY_TIMEOUT'";
                        ResultSet during = connection.prepareStatement(sql).executeQuery();
                        assertThat(during.next()).isTrue();
                        assertThat(during.getInt(1)).isEqualTo(3000);
                        assertThat(connection.createStatement().getQueryTimeout())
                                .isZero();
                    }
                });
    }

    @Test
    void aPoolThatCannotStartSaysWhyAndIsTriedAgain() {
        listing("first")
                .withPropertyValues("circuit-breaker.services.db.call-timeout=30s")
                .run(context -> {
                    HikariDataSource pool = context.getBean("first", HikariDataSource.class);
                    pool.setJdbcUrl("jdbc:h2:mem:absent;IFEXISTS=TRUE");
                    assertThatThrownBy(pool::getConnection)
                            .isInstanceOf(SQLException.class)
                            .hasMessageContaining("not found");
                    pool.setJdbcUrl("jdbc:h2:mem:first");
                    query(context, "first");
                });
    }

    @Test
    void theOffSwitchLeavesThemAlone() {
        listing("first")
                .withPropertyValues("circuit-breaker.enabled=false")
                .run(context -> assertThat(context.getBean("first")).isExactlyInstanceOf(HikariDataSource.class));
    }

    @Test
    void mistakesStopStartUp() {
        assertStops(listing("frist"), "services.db.data-sources lists 'frist', which is no bean", "first, second");
        assertStops(listing("circuitProtectedRegistry"), "which is no DataSource");
        assertStops(
                listing("first").withPropertyValues("circuit-breaker.services.other.data-sources=first"),
                "listed under both");
        assertStops(
                listing("first").withPropertyValues("circuit-breaker.services.other.data-sources=main"), "and so does");
        assertStops(
                runner.withPropertyValues("circuit-breaker.defaults.data-sources=first"),
                "has no service to belong to");
    }
}
