package dev.circuitbreaker.spring.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import dev.circuitbreaker.spring.testing.Contexts;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import javax.sql.DataSource;
import org.apache.commons.dbcp2.BasicDataSource;
import org.h2.jdbcx.JdbcDataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.jdbc.datasource.LazyConnectionDataSourceProxy;

/** The warnings, which need no server. {@link FrozenServerTest} shows that their cures work. */
@ExtendWith(OutputCaptureExtension.class)
class UnboundedWaitsTest extends Contexts {
    static String url(String driver) {
        return "jdbc:" + driver + "://127.0.0.1:1/db?password=secret";
    }

    ApplicationContextRunner listing(Supplier<DataSource> source) {
        return runner.withBean("pool", DataSource.class, source)
                .withPropertyValues(
                        "circuit-breaker.strict=all",
                        "circuit-breaker.services.db.data-sources=pool",
                        "circuit-breaker.services.db.call-timeout=2s");
    }

    static void assertStarts(ApplicationContextRunner runner) {
        runner.run(context -> assertThat(context).hasNotFailed());
    }

    @ParameterizedTest
    @CsvSource({
        "postgresql, dbcp2 &loginTimeout=2 &cancelSignalTimeout=1, testOnBorrow=false",
        "postgresql, dbcp2 testOnBorrow=false &loginTimeout=2, &cancelSignalTimeout=1",
        "postgresql, tomcat &cancelSignalTimeout=1, &loginTimeout=2",
        "mariadb, tomcat testOnBorrow=true &connectTimeout=2000, validationQueryTimeout=1",
        "mariadb, tomcat testWhileIdle=true &connectTimeout=2000, validationQueryTimeout=1",
        "mariadb, unpooled, &connectTimeout=2000",
        "mysql, unpooled &connectTimeout=2000, &socketTimeout=3000",
        "sqlserver, unpooled, ;loginTimeout=2",
        "h2:tcp, hikari, ;NETWORK_TIMEOUT=3000",
        "postgresql, subclassed initializationFailTimeout=-1 validationTimeout=2000, connectionTimeout=2000",
        "mariadb, decorated initializationFailTimeout=-1 connectionTimeout=2000, validationTimeout=2000",
        "mysql, subclassed connectionTimeout=2000 validationTimeout=2000, initializationFailTimeout=-1",
        "mysql, routed initializationFailTimeout=-1 validationTimeout=2000, connectionTimeout=2000"
    })
    void aWarningNamesTheSettingThatSilencesIt(String driver, String setup, String cure) {
        assertStops(listing(() -> PoolSetup.make(setup, url(driver))), "'pool'", cure.replaceAll("[&;]", ""));
        assertStarts(listing(() -> PoolSetup.make(setup + " " + cure, url(driver))));
    }

    @ParameterizedTest
    @CsvSource({
        "unpooled &connectTimeout=0, connectTimeout=2000",
        "unpooled &connectTimeout=30000, connectTimeout=2000",
        "tomcat testOnBorrow=true validationQueryTimeout=1 validationQuery=select_1, setValidationQuery(null)"
    })
    void aSettingThatGivesNoBoundIsNoCure(String setup, String cure) {
        assertStops(listing(() -> PoolSetup.make(setup, url("mariadb"))), cure);
    }

    @Test
    void aPoolThatHasStartedCannotBeGivenTheCancelTimeout() {
        String idle = "started minimumIdle=0 initializationFailTimeout=-1";
        assertStops(listing(() -> PoolSetup.make(idle, url("postgresql"))), "cancelSignalTimeout=1");
        assertStarts(listing(() -> PoolSetup.make(idle + " &cancelSignalTimeout=1", url("postgresql"))));
        assertStarts(listing(() -> PoolSetup.make("hikari", url("postgresql"))));
    }

    @Test
    void aDriversSettingMayBeAmongThePoolsProperties() {
        assertStarts(listing(() -> PoolSetup.make("tomcat connectionProperties=connectTimeout=2000", url("mariadb"))));
        assertStarts(listing(() -> {
            var pool = (BasicDataSource) PoolSetup.make("dbcp2 testOnBorrow=false", url("mariadb"));
            pool.addConnectionProperty("connectTimeout", "2000");
            return pool;
        }));
    }

    @ParameterizedTest
    @CsvSource({"hikari", "unpooled", "dbcp2", "tomcat testOnBorrow=true", "subclassed"})
    void anEmbeddedDatabaseHasNoServerToFreeze(String setup) {
        assertStarts(listing(() -> PoolSetup.make(setup, "jdbc:h2:mem:embedded")));
    }

    @Test
    void listingThePoolBehindIsACure() {
        assertCuredByListing(PoolSetup::routed);
        assertCuredByListing(PoolSetup::decorated);
        assertCuredByListing(pool -> PoolSetup.routed(new LazyConnectionDataSourceProxy(pool)));
    }

    void assertCuredByListing(UnaryOperator<DataSource> front) {
        ApplicationContextRunner both = listing(() -> PoolSetup.make("hikari", url("mariadb")))
                .withInitializer(context -> ((GenericApplicationContext) context)
                        .registerBean(
                                "front",
                                DataSource.class,
                                () -> front.apply(context.getBean("pool", HikariDataSource.class))));
        assertStops(both.withPropertyValues("circuit-breaker.services.db.data-sources=front"), "'front'", "List the");
        assertStarts(both.withPropertyValues("circuit-breaker.services.db.data-sources=front,pool"));
    }

    @Test
    void aDataSourceThatHidesItsSettingsIsAskedForALoginTimeout() {
        JdbcDataSource hidden = new JdbcDataSource();
        assertStops(listing(() -> PoolSetup.decorated(hidden)), "setLoginTimeout(2)");
        hidden.setLoginTimeout(2);
        assertStarts(listing(() -> PoolSetup.decorated(hidden)));
    }

    @Test
    void withNoTimeoutInForceThereIsNothingToWarnOf() {
        Supplier<DataSource> source = () -> PoolSetup.make("dbcp2", url("mysql"));
        assertStarts(listing(source).withPropertyValues("circuit-breaker.services.db.mode=observe"));
        assertStarts(runner.withBean("pool", DataSource.class, source)
                .withPropertyValues("circuit-breaker.strict=all", "circuit-breaker.services.db.data-sources=pool"));
    }

    @Test
    void itIsLoggedEvenForALazyBean(CapturedOutput output) {
        runner.withBean(
                        "pool",
                        DataSource.class,
                        () -> PoolSetup.make("dbcp2", url("mysql")),
                        definition -> definition.setLazyInit(true))
                .withPropertyValues(
                        "circuit-breaker.services.db.data-sources=pool", "circuit-breaker.services.db.call-timeout=2s")
                .run(context -> context.getBean("pool"));
        assertThat(output).contains("testOnBorrow=false", "socketTimeout=3000").doesNotContain("secret");
    }
}
