package dev.circuitbreaker.spring.waiting;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.zaxxer.hikari.HikariDataSource;
import dev.circuitbreaker.core.BackgroundWork;
import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerException;
import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.core.ManualTicker;
import dev.circuitbreaker.core.Permit;
import dev.circuitbreaker.core.Ticker;
import dev.circuitbreaker.spring.CanWait;
import dev.circuitbreaker.spring.CircuitProtected;
import dev.circuitbreaker.spring.autoconfigure.CircuitProtectionAutoConfiguration;
import dev.circuitbreaker.spring.testing.App;
import dev.circuitbreaker.spring.testing.Backend;
import dev.circuitbreaker.spring.testing.Contexts;
import dev.circuitbreaker.testsupport.Postgres;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.jms.annotation.JmsListener;
import org.springframework.kafka.annotation.KafkaHandler;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionTemplate;
import org.springframework.web.client.HttpServerErrorException;
import org.springframework.web.client.RestClient;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import software.amazon.awssdk.awscore.exception.AwsServiceException;

class CanWaitTest extends Contexts {
    private static final Duration SOON = Duration.ofSeconds(20);

    private final ManualTicker ticker = new ManualTicker();
    private final ApplicationContextRunner application = new ApplicationContextRunner()
            .withConfiguration(
                    AutoConfigurations.of(AopAutoConfiguration.class, CircuitProtectionAutoConfiguration.class))
            .withBean(Ticker.class, () -> ticker)
            .withUserConfiguration(Infrastructure.class, Work.class)
            .withPropertyValues("patience=90", "circuit-breaker.services.db.data-sources=dataSource");

    @Test
    void onATypeItWaitsForAPlaceholdersSecondsAndThenFallsBack() {
        application.run(context -> {
            CircuitBreaker breaker = held(breaker(context, "service"));
            var answer = waiting(breaker, context.getBean(Work.class)::guarded);
            ticker.advance(Duration.ofSeconds(89));
            assertThat(breaker.snapshot().waiting()).isOne();
            ticker.advance(Duration.ofSeconds(2));
            assertThat(answer).succeedsWithin(SOON).isEqualTo("fallback");
        });
    }

    @Test
    void anAsyncMethodWaitsOnItsOwnThread() {
        application.run(context -> {
            CircuitBreaker breaker = held(breaker(context, "service"));
            var answer = context.getBean(Work.class).later();
            await().until(() -> breaker.snapshot().waiting() == 1);
            breaker.forceClose();
            assertThat(answer).succeedsWithin(SOON).isEqualTo("done");
        });
    }

    static class Futures {
        static final ThreadLocal<String> TENANT = new ThreadLocal<>();

        @CircuitProtected("service")
        public CompletableFuture<String> tenant() {
            return CompletableFuture.completedFuture(TENANT.get());
        }

        @Async
        @CircuitProtected("service")
        public CompletableFuture<String> async() {
            return CompletableFuture.completedFuture(Thread.currentThread().getName());
        }

        @CanWait("1m")
        @CircuitProtected("service")
        public CompletableFuture<String> background() {
            return async();
        }
    }

    @Test
    void aFuturesMethodThatHasAThreadKeepsItThroughAWait() {
        application
                .withBean(Futures.class)
                .withPropertyValues(
                        "circuit-breaker.services.service.max-concurrent-calls=1",
                        "circuit-breaker.services.service.max-wait=1m")
                .run(context -> {
                    CircuitBreaker breaker = breaker(context, "service");
                    Futures futures = context.getBean(Futures.class);
                    for (Supplier<CompletableFuture<String>> method :
                            List.<Supplier<CompletableFuture<String>>>of(futures::async, futures::background)) {
                        Permit slot = breaker.acquire();
                        var thread = waiting(breaker, () -> method.get().join());
                        slot.success();

                        assertThat(thread.join())
                                .isNotEqualTo(Thread.currentThread().getName());
                    }
                });
    }

    @Test
    void aFuturesMethodStillHasItsCallersTenantAfterAWaitAndNeverBlocksAnEventLoop() {
        application
                .withBean(Futures.class)
                .withPropertyValues(
                        "circuit-breaker.services.service.max-concurrent-calls=1",
                        "circuit-breaker.services.service.max-wait=1m")
                .run(context -> {
                    CircuitBreaker breaker = breaker(context, "service");
                    Futures futures = context.getBean(Futures.class);
                    Permit slot = breaker.acquire();
                    assertThat(Mono.fromFuture(futures::tenant)
                                    .subscribeOn(Schedulers.parallel())
                                    .toFuture())
                            .failsWithin(SOON)
                            .withThrowableThat()
                            .withCauseInstanceOf(CircuitBreakerException.class);

                    var tenant = waiting(breaker, () -> {
                        Futures.TENANT.set("acme");
                        return futures.tenant().join();
                    });
                    slot.success();
                    assertThat(tenant).succeedsWithin(SOON).isEqualTo("acme");
                });
    }

    @Test
    void throttlingByAwsPacesBackgroundWorkAndOpensNothing() {
        application.run(context -> {
            CircuitBreaker breaker = breaker(context, "service");
            var tooMany = AwsServiceException.builder().statusCode(429).build();
            BackgroundWork work = BackgroundWork.waitingUpTo(Duration.ofMinutes(1));
            Stream.generate(() -> work.execute(breaker::acquire))
                    .limit(5)
                    .toList()
                    .forEach(call -> call.threw(tooMany));
            assertThat(breaker.getState()).isEqualTo(CircuitState.CLOSED);

            var next = waiting(breaker, context.getBean(Work.class)::guarded);
            assertThat(breaker.execute(() -> "customer")).isEqualTo("customer");
            ticker.advance(Duration.ofSeconds(2));
            assertThat(next).succeedsWithin(SOON).isEqualTo("done");
        });
    }

    public interface Client {
        @CanWait("1m")
        String get();
    }

    @Test
    void itWorksOnTheInterfaceOfAGeneratedClient() {
        application.run(service -> {
            CircuitBreaker breaker = held(breaker(service, "service"));
            Client client = (Client) Proxy.newProxyInstance(
                    getClass().getClassLoader(),
                    new Class<?>[] {Client.class},
                    (self, method, arguments) -> method.getName().equals("get")
                            ? breaker.execute(() -> "done")
                            : method.invoke(this, arguments));
            runner.withBean(Client.class, () -> client).run(context -> {
                var answer = waiting(breaker, context.getBean(Client.class)::get);
                breaker.forceClose();

                assertThat(answer).succeedsWithin(SOON).isEqualTo("done");
            });
        });
    }

    @Test
    void aTransactionWaitsForItsDataSourceBeforeItBegins() {
        application.run(context -> {
            CircuitBreaker db = held(breaker(context, "db"));
            Work work = context.getBean(Work.class);
            JdbcTemplate jdbc = new JdbcTemplate(context.getBean(DataSource.class));
            var answer = waiting(db, () -> work.inTransaction(() -> jdbc.queryForObject("select 'row'", String.class)));
            db.forceClose();
            assertThat(answer).succeedsWithin(SOON).isEqualTo("row");
        });
    }

    @Test
    void nothingWaitsForAnOpenBreakerInTheMethodsOwnTransactionEvenIfItIsSuspended() {
        application.run(context -> {
            CircuitBreaker service = held(breaker(context, "service"));
            Work work = context.getBean(Work.class);
            Supplier<String> guarded = () -> service.execute(() -> "done", () -> "fallback");
            var suspending = new TransactionTemplate(context.getBean(JdbcTransactionManager.class));
            suspending.setPropagationBehavior(TransactionDefinition.PROPAGATION_NOT_SUPPORTED);
            assertThat(start(() -> work.inTransaction(guarded)))
                    .succeedsWithin(SOON)
                    .isEqualTo("fallback");
            assertThat(start(() -> work.inTransaction(() -> suspending.execute(none -> guarded.get()))))
                    .succeedsWithin(SOON)
                    .isEqualTo("fallback");
            assertThat(start(() -> work.inTransaction(() -> {
                        held(breaker(context, "db"));
                        suspending.setPropagationBehavior(TransactionDefinition.PROPAGATION_REQUIRES_NEW);
                        return suspending.execute(inner -> "done");
                    })))
                    .failsWithin(SOON)
                    .withThrowableThat()
                    .withRootCauseInstanceOf(CircuitBreakerException.class);
        });
    }

    @Test
    void aShutdownEndsTheWaitWithNoFallback() {
        application.run(context -> {
            var answer = waiting(held(breaker(context, "service")), context.getBean(Work.class)::guarded);
            context.close();
            assertThat(answer).failsWithin(SOON).withThrowableThat().withCauseInstanceOf(CircuitBreakerException.class);
        });
    }

    @Test
    void switchedOffItRunsOnce() {
        application.withPropertyValues("circuit-breaker.enabled=false").run(context -> {
            AtomicInteger tries = new AtomicInteger();
            assertThatThrownBy(() -> context.getBean(Work.class).repeated(() -> {
                        throw new IllegalStateException("try " + tries.incrementAndGet());
                    }))
                    .hasMessage("try 1");
        });
    }

    @Test
    void aServerErrorIsRepeatedAndAClientErrorIsNot() {
        try (Backend backend = new Backend();
                App app = new App(
                        WebApplicationType.NONE,
                        List.of(Repeater.class),
                        "circuit-breaker.http-clients.enabled=true")) {
            RestClient client = app.bean(RestClient.Builder.class).build();
            Repeater repeater = app.bean(Repeater.class);
            var answer = start(() -> repeater.run(() -> client.get()
                    .uri(backend.url(backend.requests.get() == 0 ? 500 : 200))
                    .retrieve()
                    .body(String.class)));
            assertThat(answer).succeedsWithin(SOON).isEqualTo("body 200");
            assertThatThrownBy(() -> repeater.run(
                            () -> client.get().uri(backend.url(404)).retrieve().body(String.class)))
                    .hasMessageContaining("404");
            assertThat(backend.requests).hasValue(3);

            assertThatThrownBy(() -> repeater.run(() -> {
                        assertThatThrownBy(() -> client.get()
                                        .uri(backend.url(502))
                                        .retrieve()
                                        .body(String.class))
                                .isInstanceOf(HttpServerErrorException.class);
                        throw new IllegalArgumentException();
                    }))
                    .isInstanceOf(IllegalArgumentException.class);
            assertThat(backend.requests).hasValue(4);
        }
    }

    @Test
    void aConnectionThatPostgresDropsInATransactionIsRepeatedFor() throws Exception {
        try (Postgres server = new Postgres().start()) {
            application.withPropertyValues("url=" + server.url).run(context -> {
                JdbcTemplate jdbc = new JdbcTemplate(context.getBean(DataSource.class));
                jdbc.execute("create table done (try int)");
                AtomicInteger tries = new AtomicInteger();
                context.getBean(Work.class).repeatedInTransaction(() -> {
                    jdbc.update("insert into done values (?)", tries.incrementAndGet());
                    jdbc.execute(tries.get() == 1 ? "select pg_terminate_backend(pg_backend_pid())" : "select 1");
                });
                assertThat(jdbc.queryForList("select try from done", Integer.class))
                        .containsExactly(2);
            });
        }
    }

    @Test
    void anAnnotationThatCouldNotWaitStopsStartUp() {
        assertStops(runner.withBean(ReturnsMono.class), "ReturnsMono.run", "after it has returned");
        assertStops(runner.withBean(CallsItself.class), "CallsItself.one", "through 'this'");
        assertStops(runner.withBean(CoversNothing.class), "CoversNothing", "covers no method");
        assertStops(runner.withBean(AsyncListener.class), "AsyncListener.on", "acknowledges");
        assertStops(runner.withUserConfiguration(MakesAConsumer.class), "MakesAConsumer.orders", "make or destroy");
        assertStops(
                runner.withPropertyValues("spring.aop.proxy-target-class=false").withBean(BehindAnInterface.class),
                "BehindAnInterface.other",
                "interface proxy");
    }

    static class ReturnsMono {
        @CanWait("1m")
        public Mono<String> run() {
            return Mono.empty();
        }
    }

    static class CallsItself {
        public void all(List<String> items) {
            items.forEach(this::one);
        }

        @CanWait("1m")
        public void one(String item) {}
    }

    @CanWait("1m")
    static class CoversNothing {
        void run() {}
    }

    static class AsyncListener {
        @KafkaListener(topics = "orders")
        @CanWait(value = "1m", repeat = true)
        public CompletableFuture<Void> on(String order) {
            return CompletableFuture.completedFuture(null);
        }
    }

    static class MakesAConsumer {
        @Bean
        @CanWait("1m")
        Consumer<String> orders() {
            return order -> {};
        }
    }

    static class BehindAnInterface implements Runnable {
        @Override
        public void run() {}

        @CanWait("1m")
        public void other() {}
    }

    @Test
    void aMonoWaitsWithNoThreadAndLeavesWhenCancelled() {
        runner.withUserConfiguration(Reactive.class)
                .withPropertyValues(
                        "circuit-breaker.defaults.max-concurrent-calls=1", "circuit-breaker.defaults.max-wait=1m")
                .run(context -> {
                    CircuitBreaker breaker = breaker(context, "service");
                    Permit slot = breaker.acquire();
                    Mono<String> call = context.getBean(Reactive.class).get();
                    var cancelled = call.subscribe();
                    var answer = call.toFuture();
                    assertThat(breaker.snapshot().waiting()).isEqualTo(2);
                    cancelled.dispose();
                    assertThat(breaker.snapshot().waiting()).isOne();
                    slot.success();
                    assertThat(answer).succeedsWithin(SOON).isEqualTo("done");
                });
    }

    @ParameterizedTest
    @ValueSource(strings = {"soon", "0", "-1s", ""})
    void aBadDurationStopsStartUp(String text) {
        assertStops(application.withPropertyValues("patience=" + text), "@CanWait on", "such as 30s");
    }

    @Test
    void aPrivateMethodStopsStartUp() {
        assertStops(runner.withUserConfiguration(Hidden.class), "Hidden.run", "private");
    }

    @ParameterizedTest
    @ValueSource(classes = {OnMethod.class, OnClass.class})
    void aListenersFallbackIsAWarning(Class<?> listener) {
        var with = runner.withUserConfiguration(listener);
        assertStops(with.withPropertyValues("circuit-breaker.strict=all"), "never processed", "@CanWait");
        with.run(context -> assertThat(context).hasNotFailed());
    }

    static class InMilliseconds {
        @CanWait("30000")
        public void work() {}
    }

    @Test
    void aBareNumberThatLooksLikeMillisecondsStopsStartUp() {
        assertStops(runner.withBean(InMilliseconds.class), "InMilliseconds.work", "30000ms or 30000s");
    }

    private static CircuitBreaker held(CircuitBreaker breaker) {
        breaker.holdOpen(Duration.ofHours(1), "test");
        return breaker;
    }

    private static CompletableFuture<String> start(Supplier<String> work) {
        return CompletableFuture.supplyAsync(work, task -> new Thread(task).start());
    }

    private static CompletableFuture<String> waiting(CircuitBreaker breaker, Supplier<String> work) {
        var answer = start(work);
        await().until(() -> breaker.snapshot().waiting() == 1);
        return answer;
    }

    @CanWait("${patience}")
    static class Work {
        @CircuitProtected(name = "service", fallbackMethod = "instead")
        public String guarded() {
            return "done";
        }

        String instead() {
            return "fallback";
        }

        @Async
        @CircuitProtected("service")
        public CompletableFuture<String> later() {
            return CompletableFuture.completedFuture("done");
        }

        @CanWait(value = "1m", repeat = true)
        @CircuitProtected("service")
        public String repeated(Supplier<String> body) {
            return body.get();
        }

        @CanWait(value = "1m", repeat = true)
        @Transactional
        public void repeatedInTransaction(Runnable body) {
            body.run();
        }

        @Transactional
        public String inTransaction(Supplier<String> body) {
            return body.get();
        }
    }

    static class Repeater {
        @CanWait(value = "10m", repeat = true)
        public String run(Supplier<String> body) {
            return body.get();
        }
    }

    static class Reactive {
        @CircuitProtected("service")
        public Mono<String> get() {
            return Mono.just("done");
        }
    }

    static class Hidden {
        @CanWait("1m")
        @SuppressWarnings("UnusedMethod")
        private void run() {}
    }

    static class OnMethod {
        @JmsListener(destination = "orders")
        @JmsListener(destination = "returns")
        @CircuitProtected(fallbackMethod = "skip")
        public void on(String message) {}

        void skip() {}
    }

    @KafkaListener(topics = "orders")
    static class OnClass {
        @KafkaHandler
        @CircuitProtected(fallbackMethod = "skip")
        public void on(String message) {}

        void skip(Exception any) {}
    }

    @EnableAsync
    @EnableTransactionManagement
    static class Infrastructure {
        @Bean
        DataSource dataSource(Environment environment) {
            var pool = new HikariDataSource();
            pool.setJdbcUrl(environment.getProperty("url", "jdbc:h2:mem:"));
            return pool;
        }

        @Bean
        JdbcTransactionManager transactionManager(DataSource pool) {
            return new JdbcTransactionManager(pool);
        }
    }
}
