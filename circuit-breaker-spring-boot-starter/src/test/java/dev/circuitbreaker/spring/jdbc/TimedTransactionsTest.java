package dev.circuitbreaker.spring.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.circuitbreaker.core.CallTimeoutException;
import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.spring.CircuitProtected;
import dev.circuitbreaker.spring.testing.Contexts;
import dev.circuitbreaker.spring.testing.Timeouts;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.LinkedBlockingQueue;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabaseBuilder;
import org.springframework.jdbc.datasource.embedded.EmbeddedDatabaseType;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.event.TransactionPhase;
import org.springframework.transaction.event.TransactionalEventListener;

/** A call timeout's interrupt, in and around transactions on a data source that is not itself protected. */
class TimedTransactionsTest extends Contexts {
    record Placed(Callable<?> afterCommit) {}

    @EnableTransactionManagement
    static class Database {
        @Bean
        DataSource dataSource() {
            return new EmbeddedDatabaseBuilder()
                    .setType(EmbeddedDatabaseType.H2)
                    .generateUniqueName(true)
                    .build();
        }

        @Bean
        JdbcTemplate jdbc(DataSource source) {
            JdbcTemplate jdbc = new JdbcTemplate(source);
            jdbc.execute("create table orders (id int)");
            return jdbc;
        }

        @Bean
        JdbcTransactionManager transactions(DataSource source) {
            return new JdbcTransactionManager(source);
        }
    }

    static class Orders {
        private final ApplicationContext context;

        Orders(ApplicationContext context) {
            this.context = context;
        }

        @Transactional
        @CircuitProtected(name = "orders")
        public Object placeProtected(Callable<?> inside, Callable<?> afterCommit) throws Exception {
            return place(inside, afterCommit);
        }

        @Transactional
        public Object place(Callable<?> inside, Callable<?> afterCommit) throws Exception {
            context.getBean(JdbcTemplate.class).execute("insert into orders values (1)");
            context.publishEvent(new Placed(afterCommit));
            Timeouts.expire(context);
            return inside.call();
        }
    }

    static class Listeners {
        final BlockingQueue<String> heard = new LinkedBlockingQueue<>();

        @TransactionalEventListener(phase = TransactionPhase.BEFORE_COMMIT)
        void before(Placed order) throws InterruptedException {
            heard.put("before");
        }

        @TransactionalEventListener
        void committed(Placed order) throws Exception {
            heard.put("committed " + order.afterCommit.call());
        }

        @TransactionalEventListener(phase = TransactionPhase.AFTER_ROLLBACK)
        void rolledBack(Placed order) throws InterruptedException {
            heard.put("rolled back");
        }
    }

    final ApplicationContextRunner shop = runner.withUserConfiguration(
                    Timeouts.class, Database.class, Orders.class, Listeners.class)
            .withPropertyValues(Timeouts.SETTING);

    static List<Integer> orders(ApplicationContext context) {
        return context.getBean(JdbcTemplate.class).queryForList("select id from orders", Integer.class);
    }

    static String block() throws InterruptedException {
        return new LinkedBlockingQueue<String>().take();
    }

    @Test
    void aCallerThatIsToldOfSuccessHasHadAllItsEffects() {
        shop.run(context -> {
            for (int i = 0; i < 5; i++) {
                assertThat(context.getBean(Orders.class).placeProtected(() -> "placed", () -> "it"))
                        .isEqualTo("placed");
            }

            assertThat(orders(context)).hasSize(5);
            assertThat(context.getBean(Listeners.class).heard).hasSize(10).containsOnly("before", "committed it");
            assertThat(Thread.interrupted()).isFalse();
        });
    }

    @Test
    void workThatTheInterruptCutsShortIsRolledBackThoughItsExceptionIsChecked() {
        shop.run(context -> {
            Orders orders = context.getBean(Orders.class);
            CircuitBreaker outer = registry(context).get("outer");

            assertThatThrownBy(() -> orders.placeProtected(TimedTransactionsTest::block, () -> ""))
                    .isInstanceOf(CallTimeoutException.class);
            assertThatThrownBy(() -> outer.execute(() -> orders.place(TimedTransactionsTest::block, () -> "")))
                    .isInstanceOf(CallTimeoutException.class);

            assertThat(orders(context)).isEmpty();
            assertThat(context.getBean(Listeners.class).heard).containsExactly("rolled back", "rolled back");
        });
    }

    @Test
    void whatFollowsTheTransactionIsStillInterrupted() {
        shop.run(context -> {
            assertThatThrownBy(() -> registry(context).get("outer").execute(() -> {
                        context.getBean(Orders.class).place(() -> "placed", () -> "it");
                        return block();
                    }))
                    .isInstanceOf(CallTimeoutException.class);

            assertThat(context.getBean(Listeners.class).heard).containsExactly("before", "committed it");
        });
    }

    @Test
    void aListenersOwnCallKeepsItsTimeout() {
        shop.run(context -> {
            Callable<String> mail = () -> registry(context)
                    .get("mail")
                    .execute(
                            () -> {
                                Timeouts.expire(context);
                                return block();
                            },
                            cause -> cause.getClass().getSimpleName());

            context.getBean(Orders.class).placeProtected(() -> "placed", mail);

            assertThat(context.getBean(Listeners.class).heard)
                    .containsExactly("before", "committed CallTimeoutException");
        });
    }
}
