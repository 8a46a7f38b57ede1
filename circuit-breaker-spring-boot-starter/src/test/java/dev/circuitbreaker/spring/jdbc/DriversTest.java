package dev.circuitbreaker.spring.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.alibaba.druid.pool.DruidDataSource;
import com.alibaba.druid.pool.DruidPooledConnection;
import com.zaxxer.hikari.HikariDataSource;
import dev.circuitbreaker.core.CallTimeoutException;
import dev.circuitbreaker.core.CircuitBreakerException;
import dev.circuitbreaker.spring.testing.Contexts;
import dev.circuitbreaker.testsupport.MariaDb;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.sql.Statement;
import java.util.List;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.aop.support.AopUtils;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.dao.QueryTimeoutException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.AbstractDataSource;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** Drivers and pools that lack a part of JDBC, or add to it. */
class DriversTest extends Contexts {
    private static final String SLOW_ON_H2 = "select count(*) from system_range(1, 100000000000) where rand() < 2";

    private ApplicationContextRunner with(Supplier<DataSource> source) {
        return runner.withBean("dataSource", DataSource.class, source)
                .withPropertyValues(
                        "circuit-breaker.services.db.data-sources=dataSource",
                        "circuit-breaker.services.db.preset=adaptive",
                        "circuit-breaker.services.db.call-timeout=2s");
    }

    private static HikariDataSource hikari(DataSource driver) {
        HikariDataSource pool = new HikariDataSource();
        pool.setDataSource(driver);
        pool.setMaximumPoolSize(1);
        return pool;
    }

    private static HikariDataSource hikari(String url) {
        return hikari(new DriverManagerDataSource(url));
    }

    /** Gives the source's connections and statements, with another answer to one method. */
    private static DataSource changing(DataSource source, String method, Answer answer) {
        return new AbstractDataSource() {
            @Override
            public Connection getConnection() throws SQLException {
                return (Connection) wrap(source.getConnection(), Connection.class);
            }

            @Override
            public Connection getConnection(String user, String password) throws SQLException {
                return getConnection();
            }

            @Override
            public void setLoginTimeout(int seconds) {}

            private Object wrap(Object real, Class<?> type) {
                return Proxy.newProxyInstance(
                        getClass().getClassLoader(), new Class<?>[] {type}, (proxy, called, arguments) -> {
                            if (called.getName().equals(method)) {
                                return answer.from(proxy);
                            }
                            Object result = called.getName().equals("unwrap")
                                    ? proxy
                                    : AopUtils.invokeJoinpointUsingReflection(real, called, arguments);
                            return result instanceof Statement ? wrap(result, called.getReturnType()) : result;
                        });
            }
        };
    }

    interface Answer {
        Object from(Object proxy) throws SQLException;
    }

    private void assertWorks(Supplier<DataSource> source) {
        with(source).run(context -> {
            JdbcTemplate jdbc = new JdbcTemplate(context.getBean(DataSource.class));
            // A temporary table is lost with its connection.
            jdbc.execute("create global temporary table notes (id int) on commit preserve rows");
            jdbc.update("insert into notes values (?)", 1);
            assertThat(jdbc.queryForList("select id from notes", Integer.class)).containsExactly(1);
            assertThat(counts(breaker(context, "db"))).containsExactly(3L, 0L, 0L);
        });
    }

    @Test
    void hsqldbHasNoNetworkTimeout() {
        assertWorks(() -> hikari("jdbc:hsqldb:mem:plain"));
    }

    @Test
    void aWrapperAroundThePoolMayHideTheDriver() {
        assertWorks(() -> changing(hikari("jdbc:hsqldb:mem:hidden"), "unwrap", proxy -> proxy));
    }

    @ParameterizedTest
    @ValueSource(strings = {"getNetworkTimeout", "getQueryTimeout", "setQueryTimeout", "unwrap", "isWrapperFor"})
    void aDriverMayLackAnyOptionalCall(String method) {
        assertWorks(() -> hikari(changing(new DriverManagerDataSource("jdbc:hsqldb:mem:" + method), method, proxy -> {
            throw new SQLFeatureNotSupportedException(method, "0A000");
        })));
    }

    @Test
    void druidGivesAConnectionOfItsOwnClass() {
        DruidDataSource pool = new DruidDataSource();
        pool.setUrl("jdbc:h2:mem:druid");
        pool.setTestWhileIdle(false);
        with(() -> pool).run(context -> {
            DruidDataSource bean = context.getBean(DruidDataSource.class);
            try (DruidPooledConnection connection = bean.getConnection();
                    Statement statement = connection.createStatement()) {
                assertThat(connection.isAbandonded()).isFalse();
                assertThat(statement.getConnection()).isSameAs(connection);
                assertThatThrownBy(() -> statement.execute(SLOW_ON_H2)).isInstanceOf(CallTimeoutException.class);
            }
            bean.getConnection(1000).close();
            new JdbcTemplate(bean).execute("select 1");
            assertThat(pool.getActiveCount()).isZero();
            assertThat(counts(breaker(context, "db"))).containsExactly(2L, 1L, 0L);
            breaker(context, "db").forceOpen();
            assertThatThrownBy(bean::getConnection).isInstanceOf(CircuitBreakerException.class);
        });
    }

    @Test
    void aLimitThatIsSetInSqlHoldsOnH2() {
        with(() -> hikari("jdbc:h2:mem:limited")).run(context -> {
            JdbcTemplate jdbc = new JdbcTemplate(context.getBean(DataSource.class));
            jdbc.execute("select 1");
            jdbc.execute("set query_timeout 200");
            assertThatThrownBy(() -> jdbc.execute(SLOW_ON_H2)).isInstanceOf(QueryTimeoutException.class);
        });
    }

    @Test
    @Tag("programs")
    void theStricterLimitHoldsOnMariaDb() throws Exception {
        try (MariaDb server = new MariaDb().start()) {
            String second = "select sleep(1)";
            for (String url : List.of(server.url, server.mysqlUrl)) {
                with(() -> hikari(url + "&sessionVariables=max_statement_time=0.2"))
                        .run(context -> {
                            JdbcTemplate jdbc = new JdbcTemplate(context.getBean(DataSource.class));
                            assertThatThrownBy(() -> jdbc.execute(second))
                                    .hasStackTraceContaining("max_statement_time exceeded");
                        });
            }
            with(() -> hikari(server.url)).run(context -> {
                JdbcTemplate jdbc = new JdbcTemplate(context.getBean(DataSource.class));
                assertThatThrownBy(() -> jdbc.execute("set statement max_statement_time=0.2 for " + second))
                        .isInstanceOf(QueryTimeoutException.class);
                jdbc.execute("SET SESSION MAX_STATEMENT_TIME = 0.2");
                assertThatThrownBy(() -> jdbc.queryForList("select sleep(?)", 1))
                        .isInstanceOf(QueryTimeoutException.class);
                jdbc.execute("set max_statement_time = 20");
                assertThat(jdbc.queryForObject("select @@max_statement_time", Double.class))
                        .isEqualTo(20);
                assertThatThrownBy(() -> jdbc.execute("select sleep(10)")).isInstanceOf(CallTimeoutException.class);
            });
        }
    }
}
