package dev.circuitbreaker.spring.actuate;

import static dev.circuitbreaker.testsupport.Browser.patiently;
import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import dev.circuitbreaker.spring.testing.App;
import dev.circuitbreaker.testsupport.Browser;
import dev.circuitbreaker.testsupport.Postgres;
import java.sql.Connection;
import java.sql.Statement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import javax.sql.DataSource;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.WebApplicationType;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.JdbcTemplate;

/** What the page says through one incident, under steady traffic. The database's waits are real, so the clock follows real time. */
@Tag("thorough")
class HungDatabaseDashboardTest extends BrowserTests {
    static class Pool {
        @Bean
        HikariDataSource dataSource(@Value("${test.url}") String url) {
            HikariDataSource pool = new HikariDataSource();
            pool.setJdbcUrl(url);
            return pool;
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"max-keys=10", "max-concurrent-calls=8"})
    @SuppressWarnings("FutureReturnValueIgnored") // Many of the calls are meant to fail.
    void aHangIsOneLineAndItsRepairIsNoOverload(String setting) throws Exception {
        Browser browser = browsers().get(0);
        ScheduledExecutorService pace = Executors.newSingleThreadScheduledExecutor();
        ExecutorService callers = Executors.newCachedThreadPool();
        String db = "circuit-breaker.services.db.";
        try (Postgres server = new Postgres().start();
                Connection admin = server.connect();
                Statement lock = admin.createStatement();
                App app = new App(
                        WebApplicationType.REACTIVE,
                        List.of(Pool.class),
                        App.EXPOSED,
                        "test.url=" + server.url,
                        db + "data-sources=dataSource",
                        db + "preset=adaptive",
                        db + "call-timeout=1s",
                        db + setting)) {
            lock.execute("create table orders (id int)");
            JdbcTemplate jdbc = new JdbcTemplate(app.bean(DataSource.class));
            jdbc.execute("select 1");
            browser.open(app.url(App.ENDPOINT));
            browser.awaitText("#summary", "All 1 closed");
            pace.scheduleAtFixedRate(() -> app.clock.advance(Duration.ofMillis(2)), 0, 2, TimeUnit.MILLISECONDS);
            pace.scheduleAtFixedRate(
                    () -> callers.submit(() -> jdbc.execute("select count(*), pg_sleep(0.01) from orders")),
                    0,
                    25,
                    TimeUnit.MILLISECONDS);
            patiently().until(() -> app.breaker("db").snapshot().successes() > 120);

            admin.setAutoCommit(false);
            lock.execute("lock table orders");
            patiently().until(() -> browser.text(".notes").matches("(.*\\D)?([2-9]|\\d\\d) in flight.*"));
            browser.awaitText(".state", "OPEN");
            patiently().until(() -> headline(browser).startsWith("OPEN calls time out"));
            List<String> hung = new ArrayList<>();
            patiently().during(Duration.ofSeconds(4)).until(() -> hung.add(headline(browser)));
            browser.screenshot("hung");
            assertThat(hung).allMatch(line -> line.equals("OPEN calls time out after 1s"));

            admin.commit();
            assertThat(headlinesUntil(browser, line -> line.startsWith("CLOSED")))
                    .noneMatch(line -> line.contains("overloaded"));
            pace.shutdownNow();
        } finally {
            pace.shutdownNow();
            callers.shutdownNow();
        }
    }

    private static List<String> headlinesUntil(Browser browser, Predicate<String> last) {
        List<String> seen = new ArrayList<>();
        patiently().until(() -> seen.add(headline(browser)) && last.test(seen.get(seen.size() - 1)));
        return seen;
    }

    private static String headline(Browser browser) {
        return (String) browser.script(
                "return ['.state', '.reason'].map(part => document.querySelector(part).textContent).join(' ')");
    }
}
