package dev.circuitbreaker.spring.waiting;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.circuitbreaker.core.BackgroundWork;
import dev.circuitbreaker.spring.CanWait;
import dev.circuitbreaker.spring.CircuitProtected;
import dev.circuitbreaker.spring.testing.App;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.springframework.boot.WebApplicationType;
import org.springframework.context.annotation.Bean;
import org.springframework.http.ResponseEntity;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/** Spring commits on a checked exception and on any result, and a repeat must not commit the same rows again. */
class CommittedWorkTest {
    static class Factory {
        private int calls;

        @CircuitProtected("supplier")
        public void order() throws IOException {
            if (calls++ % 3 < 2) {
                throw new IOException("down");
            }
        }

        @CircuitProtected("supplier")
        public void announce() {
            throw new IllegalStateException("unheard");
        }

        @CircuitProtected("supplier")
        public ResponseEntity<Void> ask() {
            return ResponseEntity.internalServerError().build();
        }
    }

    @EnableTransactionManagement
    static class Database {
        @Bean
        DataSource dataSource() {
            return new DriverManagerDataSource("jdbc:h2:mem:" + UUID.randomUUID() + ";DB_CLOSE_DELAY=-1");
        }

        @Bean
        JdbcTemplate jdbc(DataSource source) {
            return new JdbcTemplate(source);
        }

        @Bean
        JdbcTransactionManager transactions(DataSource source) {
            return new JdbcTransactionManager(source);
        }
    }

    static class Orders {
        private final JdbcTemplate jdbc;
        private final Factory supplier;

        Orders(JdbcTemplate jdbc, Factory supplier) {
            this.jdbc = jdbc;
            this.supplier = supplier;
            jdbc.execute("create table orders (way varchar)");
        }

        @CanWait(value = "1m", repeat = true)
        @Transactional
        public void checked() throws IOException {
            jdbc.update("insert into orders values ('checked')");
            supplier.order();
        }

        @Transactional
        public void furtherIn() throws IOException {
            jdbc.update("insert into orders values ('further in')");
            supplier.order();
        }

        @CanWait(value = "1m", repeat = true)
        @Transactional
        public ResponseEntity<Void> returned() {
            jdbc.update("insert into orders values ('returned')");
            return supplier.ask();
        }

        @CanWait(value = "1m", repeat = true)
        @Transactional
        public void announced() {
            jdbc.update("insert into orders values ('announced')");
            TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                @Override
                public void afterCommit() {
                    supplier.announce();
                }
            });
        }
    }

    @CanWait(value = "1m", repeat = true)
    static class WholeClass {
        @Transactional
        public void checked(JdbcTemplate jdbc, Factory supplier) throws IOException {
            jdbc.update("insert into orders values ('whole class')");
            supplier.order();
        }
    }

    @Test
    void eachRowIsCommittedOnce() throws IOException {
        try (App app = new App(
                WebApplicationType.NONE, List.of(Database.class, Factory.class, Orders.class, WholeClass.class))) {
            Orders orders = app.bean(Orders.class);
            orders.checked();
            app.bean(WholeClass.class).checked(app.bean(JdbcTemplate.class), app.bean(Factory.class));
            assertThatThrownBy(orders::announced).hasMessage("unheard");
            assertThat(orders.returned().getStatusCode().value()).isEqualTo(500);
            assertThatThrownBy(() -> BackgroundWork.waitingUpTo(Duration.ofMinutes(1))
                            .repeating()
                            .run(orders::furtherIn))
                    .hasMessage("down");

            assertThat(app.bean(JdbcTemplate.class).queryForList("select way from orders", String.class))
                    .containsExactly("checked", "whole class", "announced", "returned", "further in");
        }
    }
}
