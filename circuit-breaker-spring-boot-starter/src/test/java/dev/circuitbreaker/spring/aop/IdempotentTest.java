package dev.circuitbreaker.spring.aop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.circuitbreaker.core.CircuitBreakerSnapshot;
import dev.circuitbreaker.core.ManualTicker;
import dev.circuitbreaker.core.Ticker;
import dev.circuitbreaker.spring.CircuitProtected;
import dev.circuitbreaker.spring.autoconfigure.CircuitProtectionAutoConfiguration;
import dev.circuitbreaker.spring.testing.Contexts;
import io.micrometer.context.ContextRegistry;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.annotation.Bean;
import org.springframework.http.ResponseEntity;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionTemplate;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** {@code idempotent = true}, in each style and beside transactions. */
class IdempotentTest extends Contexts {
    private static final ThreadLocal<String> TENANT = new ThreadLocal<>();
    private static final Duration SOON = Duration.ofSeconds(20);

    private final ApplicationContextRunner application =
            runner.withBean(Prices.class).withUserConfiguration(Database.class);
    private final AtomicInteger tries = new AtomicInteger();

    @CircuitProtected(name = "prices", idempotent = true)
    static class Prices {
        public String blocking(Supplier<String> body) {
            return body.get();
        }

        public CompletableFuture<String> future(Supplier<String> body) {
            return CompletableFuture.completedFuture(body.get());
        }

        public <T> Mono<T> mono(Supplier<Mono<T>> body) {
            return body.get();
        }

        public Flux<String> flux(Supplier<Flux<String>> body) {
            return body.get();
        }

        @Transactional
        public String save(Supplier<String> body) {
            return body.get();
        }

        @CircuitProtected(name = "prices", idempotent = true)
        @CircuitProtected("inner")
        @Transactional
        public String saveThroughTwo(Supplier<String> body) {
            return body.get();
        }
    }

    @EnableTransactionManagement
    static class Database {
        @Bean
        JdbcTemplate jdbc() {
            var jdbc = new JdbcTemplate(
                    new DriverManagerDataSource("jdbc:h2:mem:" + UUID.randomUUID() + ";DB_CLOSE_DELAY=-1"));
            jdbc.execute("create table saved (n int)");
            return jdbc;
        }

        @Bean
        JdbcTransactionManager transactionManager(JdbcTemplate jdbc) {
            return new JdbcTransactionManager(jdbc.getDataSource());
        }
    }

    private String failing(int times) {
        if (tries.incrementAndGet() <= times) {
            throw new IllegalStateException("try " + tries);
        }
        return "ok";
    }

    @ParameterizedTest
    @ValueSource(strings = {"blocking", "future", "mono", "flux"})
    void aFailureIsRetriedAndTheLastReachesTheCaller(String style) {
        application
                .withPropertyValues("circuit-breaker.defaults.max-attempts=2")
                .run(context -> {
                    Prices prices = context.getBean(Prices.class);
                    Function<Supplier<String>, String> call = switch (style) {
                        case "blocking" -> prices::blocking;
                        case "future" -> body -> prices.future(body).join();
                        case "mono" ->
                            body -> prices.mono(() -> Mono.fromSupplier(body)).block(SOON);
                        default ->
                            body -> prices.flux(() -> Flux.just(body.get())).blockLast(SOON);
                    };
                    assertThatThrownBy(() -> call.apply(() -> failing(3))).hasMessageEndingWith("try 2");
                    assertThat(call.apply(() -> failing(3))).isEqualTo("ok");

                    CircuitBreakerSnapshot seen = breaker(context, "prices").snapshot();
                    assertThat(List.of(seen.successes(), seen.failures(), seen.retries()))
                            .containsExactly(1L, 1L, 2L);
                });
    }

    @Test
    void aMonoIsRetriedForABadResponseAndForAHang() {
        application
                .withPropertyValues("circuit-breaker.defaults.attempt-timeout=500ms")
                .run(context -> {
                    var answers = List.of(
                            Mono.just(ResponseEntity.status(503).build()),
                            Mono.<ResponseEntity<Object>>never(),
                            Mono.just(ResponseEntity.ok().build()));
                    var answer = context.getBean(Prices.class)
                            .mono(() -> answers.get(tries.getAndIncrement()))
                            .block(SOON);
                    assertThat(answer.getStatusCode().value()).isEqualTo(200);
                    assertThat(counts(breaker(context, "prices"))).containsExactly(1L, 0L, 0L);
                });
    }

    @Test
    void aStreamIsNotRetriedAfterItsFirstItemNorAfterItsSubscriberHasLeft() {
        ManualTicker ticker = new ManualTicker();
        new ApplicationContextRunner()
                .withConfiguration(
                        AutoConfigurations.of(AopAutoConfiguration.class, CircuitProtectionAutoConfiguration.class))
                .withBean(Ticker.class, () -> ticker)
                .withBean(Prices.class)
                .run(context -> {
                    Prices prices = context.getBean(Prices.class);
                    var items = prices.flux(() -> Flux.just("first").concatWith(Mono.fromSupplier(() -> failing(9))));
                    assertThat(items.onErrorResume(thrown -> Mono.just(thrown.getMessage()))
                                    .collectList()
                                    .block(SOON))
                            .containsExactly("first", "try 1");

                    prices.mono(() -> Mono.just(failing(9))).subscribe().dispose();
                    ticker.advance(SOON);
                    assertThat(tries).hasValue(2);
                    assertThat(breaker(context, "prices").snapshot().failures()).isEqualTo(2);
                });
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void eachTryHasItsOwnTransactionAndNoneIsMadeInOneThatMustRollBack(boolean twoBreakers) {
        application.run(context -> {
            Prices prices = context.getBean(Prices.class);
            JdbcTemplate jdbc = context.getBean(JdbcTemplate.class);
            Supplier<String> insert = () -> {
                jdbc.update("insert into saved values (?)", tries.get());
                return failing(2);
            };
            Supplier<String> save = () -> twoBreakers ? prices.saveThroughTwo(insert) : prices.save(insert);

            assertThatThrownBy(() -> new TransactionTemplate(context.getBean(JdbcTransactionManager.class))
                            .execute(outer -> save.get()))
                    .hasMessage("try 1");
            assertThat(save.get()).isEqualTo("ok");
            assertThat(jdbc.queryForList("select n from saved", Integer.class)).containsExactly(2);
        });
    }

    @Test
    void aFuturesLaterTriesHaveThePropagatedContext() {
        ContextRegistry.getInstance().registerThreadLocalAccessor("tenant", TENANT);
        try {
            application.run(context -> {
                TENANT.set("acme");
                assertThat(context.getBean(Prices.class).future(() -> failing(1) + " " + TENANT.get()))
                        .succeedsWithin(SOON)
                        .isEqualTo("ok acme");
            });
        } finally {
            TENANT.remove();
            ContextRegistry.getInstance().removeThreadLocalAccessor("tenant");
        }
    }
}
