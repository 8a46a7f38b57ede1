package dev.circuitbreaker.spring.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.circuitbreaker.spring.CircuitProtected;
import dev.circuitbreaker.spring.testing.Contexts;
import dev.circuitbreaker.testsupport.MariaDb;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.reactive.AbstractReactiveTransactionManager;
import org.springframework.transaction.reactive.GenericReactiveTransaction;
import org.springframework.transaction.reactive.TransactionSynchronizationManager;
import org.springframework.transaction.reactive.TransactionalOperator;
import org.springframework.transaction.support.TransactionTemplate;
import reactor.core.publisher.Mono;

/** A retry commits neither half of a transaction, nor one twice. */
class RetriedTransactionsTest extends Contexts {
    private final AtomicInteger tries = new AtomicInteger();

    @EnableTransactionManagement
    static class Transactions {}

    @CircuitProtected(name = "accounts", idempotent = true)
    static class Accounts {
        public <T> T blocking(Callable<T> body) throws Exception {
            return body.call();
        }

        public <T> CompletableFuture<T> future(Callable<T> body) throws Exception {
            return CompletableFuture.completedFuture(body.call());
        }

        public <T> Mono<T> mono(Callable<T> body) {
            return Mono.fromCallable(body);
        }

        @Transactional
        public <T> Mono<T> monoInTransaction(Callable<T> body) {
            return Mono.fromCallable(body);
        }

        @Transactional
        public <T> T inTransaction(Callable<T> body) throws Exception {
            return body.call();
        }
    }

    private ApplicationContextRunner with(DataSource source) {
        return runner.withUserConfiguration(Transactions.class, Accounts.class)
                .withBean(JdbcTransactionManager.class, () -> new JdbcTransactionManager(source));
    }

    private String failingTwice(Exception failure) throws Exception {
        if (tries.incrementAndGet() <= 2) {
            throw failure;
        }
        return "ok";
    }

    private static void inCallersTransaction(DataSource source, Callable<?> work) {
        new TransactionTemplate(new JdbcTransactionManager(source))
                .executeWithoutResult(status -> Mono.fromCallable(work).block());
    }

    @ParameterizedTest
    @ValueSource(strings = {"blocking", "future", "mono"})
    void aDeadlockInTheCallersTransactionReachesTheCaller(String style) throws Exception {
        try (MariaDb server = new MariaDb().start();
                Connection rival = server.connect();
                Statement sql = rival.createStatement()) {
            DataSource source = new DriverManagerDataSource(server.url);
            JdbcTemplate jdbc = new JdbcTemplate(source);
            jdbc.execute("create table accounts (id int primary key, balance int)");
            jdbc.execute("insert into accounts values (1, 100), (2, 100)");
            jdbc.execute("create table ballast (id int)");
            rival.setAutoCommit(false);
            // The server rolls back the transaction that has written less, whichever of the two waits first.
            sql.execute("insert into ballast select seq from seq_1_to_200");
            sql.execute("select * from accounts where id = 2 for update");
            var crossing = new FutureTask<>(() -> {
                sql.execute("select * from accounts where id = 1 for update");
                return sql.execute("commit");
            });
            Callable<Integer> credit = () -> jdbc.update("update accounts set balance = 150 where id = 2");

            with(source).run(context -> {
                Accounts accounts = context.getBean(Accounts.class);
                assertThatThrownBy(() -> inCallersTransaction(source, () -> {
                            jdbc.update("update accounts set balance = 50 where id = 1");
                            new Thread(crossing).start();
                            return switch (style) {
                                case "blocking" -> accounts.blocking(credit);
                                case "future" -> accounts.future(credit).join();
                                default -> accounts.mono(credit).block();
                            };
                        }))
                        .hasStackTraceContaining("Deadlock");
            });
            crossing.get();
            assertThat(jdbc.queryForList("select balance from accounts", Integer.class))
                    .containsExactly(100, 100);
        }
    }

    @Test
    void aReactiveTransactionEndsTheTriesOnlyAtADatabasesError() {
        TransactionalOperator transaction = TransactionalOperator.create(new NoDatabase());
        runner.withBean(Accounts.class).run(context -> {
            Accounts accounts = context.getBean(Accounts.class);
            Mono<String> query = accounts.mono(() -> failingTwice(new SQLException("lost", "08006")));
            assertThatThrownBy(() -> transaction.transactional(query).block()).hasRootCauseMessage("lost");
            assertThat(tries.getAndSet(0)).isOne();

            Mono<String> request = accounts.mono(() -> failingTwice(new IOException()));
            assertThat(transaction.transactional(request).block()).isEqualTo("ok");
        });
    }

    @Test
    void aTryThatIsFollowedByAnotherRollsBackThoughItsExceptionIsChecked() {
        DataSource source = new DriverManagerDataSource("jdbc:h2:mem:" + UUID.randomUUID() + ";DB_CLOSE_DELAY=-1");
        JdbcTemplate jdbc = new JdbcTemplate(source);
        jdbc.execute("create table saved (n int)");
        with(source).run(context -> {
            Accounts accounts = context.getBean(Accounts.class);
            accounts.inTransaction(() -> {
                jdbc.update("insert into saved values (?)", tries.get());
                return failingTwice(new IOException());
            });
            assertThat(jdbc.queryForList("select n from saved", Integer.class)).containsExactly(2);

            // The caller's transaction is left fit to commit.
            tries.set(0);
            inCallersTransaction(source, () -> accounts.inTransaction(() -> failingTwice(new IOException())));
            assertThat(tries).hasValue(3);
        });
    }

    @Test
    void aPublishersOwnTransactionIsNoObstacle() {
        runner.withUserConfiguration(Transactions.class, Accounts.class)
                .withBean(NoDatabase.class, NoDatabase::new)
                .run(context -> assertThat(context.getBean(Accounts.class)
                                .monoInTransaction(() -> failingTwice(new IOException()))
                                .block())
                        .isEqualTo("ok"));
    }

    /** Spring's own bookkeeping of a reactive transaction. */
    @SuppressWarnings("serial")
    private static final class NoDatabase extends AbstractReactiveTransactionManager {
        @Override
        protected Object doGetTransaction(TransactionSynchronizationManager manager) {
            return manager;
        }

        @Override
        protected Mono<Void> doBegin(
                TransactionSynchronizationManager manager, Object transaction, TransactionDefinition definition) {
            return Mono.empty();
        }

        @Override
        protected Mono<Void> doCommit(TransactionSynchronizationManager manager, GenericReactiveTransaction status) {
            return Mono.empty();
        }

        @Override
        protected Mono<Void> doRollback(TransactionSynchronizationManager manager, GenericReactiveTransaction status) {
            return Mono.empty();
        }
    }
}
