package dev.circuitbreaker.spring.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariDataSource;
import dev.circuitbreaker.spring.testing.App;
import dev.circuitbreaker.testsupport.Postgres;
import jakarta.persistence.EntityManager;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.AutoConfigurationPackage;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** Under Boot's open-in-view, a request keeps its connection while it does other work. The breaker's clock follows real time. */
@Tag("programs")
@Tag("thorough")
class OpenInViewTest {
    @AutoConfigurationPackage
    @RestController
    static class Files {
        private final EntityManager entities;

        Files(EntityManager entities) {
            this.entities = entities;
        }

        @GetMapping("/files")
        public String fetch(@RequestParam("millis") long millis) throws InterruptedException {
            Object row = entities.createNativeQuery("select 1").getSingleResult();
            Thread.sleep(millis);
            return row.toString();
        }
    }

    @Test
    void requestsThatHoldAConnectionForLongerThanTheTimeoutAreAllServed() throws Exception {
        ExecutorService clients = Executors.newCachedThreadPool();
        try (Postgres postgres = new Postgres().start();
                App app = new App(
                        WebApplicationType.SERVLET,
                        List.of(Files.class),
                        "test.with=jdbc,jpa",
                        "spring.datasource.url=" + postgres.url,
                        "spring.datasource.hikari.maximum-pool-size=50",
                        "circuit-breaker.services.db.data-sources=dataSource",
                        "circuit-breaker.services.db.preset=adaptive",
                        "circuit-breaker.services.db.call-timeout=2s")) {
            List<Future<Integer>> statuses = new ArrayList<>();
            int mostHeld = 0;
            for (int i = 0; i < 150; i++) {
                String path = "/files?millis=" + (i < 30 ? 0 : 3000);
                statuses.add(clients.submit(() -> app.get(path).statusCode()));
                Thread.sleep(100);
                app.clock.advance(Duration.ofMillis(100));
                mostHeld = Math.max(
                        mostHeld,
                        app.bean(HikariDataSource.class).getHikariPoolMXBean().getActiveConnections());
            }

            assertThat(mostHeld).isGreaterThan(20);
            assertThat(statuses).allSatisfy(status -> assertThat(status.get()).isEqualTo(200));
            assertThat(app.breaker("db").snapshot().history()).isEmpty();
        } finally {
            clients.shutdownNow();
        }
    }
}
