package dev.circuitbreaker.database;

import dev.circuitbreaker.core.CircuitBreakerException;
import dev.circuitbreaker.testsupport.Postgres;
import io.github.resilience4j.circuitbreaker.CallNotPermittedException;
import io.github.resilience4j.circuitbreaker.annotation.CircuitBreaker;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.core.env.Environment;
import org.springframework.http.ResponseEntity;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

/** The application under test: a controller, a transactional service and a repository. */
@EnableAutoConfiguration
@Import({Store.Routes.class, Store.Orders.class})
class Store {
    static final int POOL = 10;

    static ConfigurableApplicationContext start(Postgres database, int pool, List<String> settings) {
        return new SpringApplicationBuilder(Store.class)
                .properties(
                        "spring.main.banner-mode=off",
                        "logging.level.root=off",
                        "server.address=127.0.0.1",
                        "server.port=0",
                        "server.shutdown=immediate",
                        "spring.datasource.url=" + database.url,
                        "spring.datasource.hikari.maximum-pool-size=" + pool)
                .properties(settings.toArray(String[]::new))
                .run();
    }

    @Bean
    Repository repository(JdbcTemplate jdbc, Environment settings) {
        jdbc.execute("drop table if exists orders; create table orders (id bigint primary key)");
        return settings.containsProperty("store.annotated") ? new AnnotatedRepository(jdbc) : new Repository(jdbc);
    }

    static class Repository {
        private final JdbcTemplate jdbc;

        Repository(JdbcTemplate jdbc) {
            this.jdbc = jdbc;
        }

        public void insert(long id) {
            jdbc.update("insert into orders values (?)", id);
        }
    }

    static class AnnotatedRepository extends Repository {
        AnnotatedRepository(JdbcTemplate jdbc) {
            super(jdbc);
        }

        @Override
        @CircuitBreaker(name = "db")
        public void insert(long id) {
            super.insert(id);
        }
    }

    static class Orders {
        private final Repository repository;

        Orders(Repository repository) {
            this.repository = repository;
        }

        @Transactional
        public void place(long id) {
            repository.insert(id);
        }
    }

    @RestController
    static class Routes {
        /** The nanoseconds that each refused call to the service took. */
        final Queue<Long> refusals = new ConcurrentLinkedQueue<>();

        private final Orders orders;

        Routes(Orders orders) {
            this.orders = orders;
        }

        @PostMapping("/ping/{id}")
        void ping() {}

        @PostMapping("/orders/{id}")
        ResponseEntity<Void> place(@PathVariable long id) {
            long start = System.nanoTime();
            try {
                orders.place(id);
                return ResponseEntity.ok().build();
            } catch (RuntimeException thrown) {
                for (Throwable cause = thrown; cause != null; cause = cause.getCause()) {
                    if (cause instanceof CircuitBreakerException || cause instanceof CallNotPermittedException) {
                        refusals.add(System.nanoTime() - start);
                        return ResponseEntity.status(503).build();
                    }
                }
                return ResponseEntity.internalServerError().build();
            }
        }
    }
}
