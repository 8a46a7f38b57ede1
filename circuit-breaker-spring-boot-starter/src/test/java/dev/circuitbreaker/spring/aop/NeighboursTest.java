package dev.circuitbreaker.spring.aop;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import com.github.benmanes.caffeine.cache.Caffeine;
import dev.circuitbreaker.core.CircuitBreakerException;
import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.spring.CircuitProtected;
import dev.circuitbreaker.spring.aop.read.Methods;
import dev.circuitbreaker.spring.testing.Contexts;
import dev.circuitbreaker.spring.testing.Timeouts;
import jakarta.validation.constraints.NotEmpty;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.cache.Cache;
import org.springframework.cache.CacheManager;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.CachingConfigurer;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.cache.caffeine.CaffeineCacheManager;
import org.springframework.cache.concurrent.ConcurrentMapCache;
import org.springframework.cache.concurrent.ConcurrentMapCacheManager;
import org.springframework.cache.interceptor.CacheErrorHandler;
import org.springframework.cache.interceptor.LoggingCacheErrorHandler;
import org.springframework.cache.support.SimpleCacheManager;
import org.springframework.cache.transaction.TransactionAwareCacheDecorator;
import org.springframework.cache.transaction.TransactionAwareCacheManagerProxy;
import org.springframework.context.event.EventListener;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.retry.annotation.Backoff;
import org.springframework.retry.annotation.EnableRetry;
import org.springframework.retry.annotation.Retryable;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import org.springframework.scheduling.annotation.EnableScheduling;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.config.ScheduledTaskHolder;
import org.springframework.security.access.prepost.PreAuthorize;
import org.springframework.security.authentication.TestingAuthenticationToken;
import org.springframework.security.config.annotation.method.configuration.EnableMethodSecurity;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.transaction.CannotCreateTransactionException;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.interceptor.TransactionAspectSupport;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.validation.annotation.Validated;
import org.springframework.validation.beanvalidation.MethodValidationPostProcessor;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

@SuppressWarnings({"unused", "FutureReturnValueIgnored"}) // outcome() waits for them.
class NeighboursTest extends Contexts {
    /** What the beans did, and how their dependencies are. */
    static class World {
        final List<String> log = new CopyOnWriteArrayList<>();
        volatile Runnable source = () -> {};
        volatile Runnable database = () -> {};

        String load(String key) {
            log.add(key);
            source.run();
            return key;
        }
    }

    private final World world = new World();

    @EnableCaching(order = Integer.MAX_VALUE - 2)
    @EnableTransactionManagement
    static class CacheOutside {}

    @EnableCaching
    @EnableTransactionManagement(order = Integer.MAX_VALUE - 2)
    static class CacheInside {}

    @EnableTransactionManagement
    @EnableCaching
    @EnableAsync
    @EnableRetry
    @EnableScheduling
    @EnableMethodSecurity
    static class Everything {}

    private ApplicationContextRunner with(Class<?> enabled) {
        var database = new DriverManagerDataSource("jdbc:h2:mem:") {
            @Override
            public Connection getConnection() throws SQLException {
                world.database.run();
                return super.getConnection();
            }
        };
        return runner.withUserConfiguration(enabled)
                .withBean(DataSourceTransactionManager.class, () -> new DataSourceTransactionManager(database))
                .withBean(
                        CacheManager.class,
                        () -> new TransactionAwareCacheManagerProxy(new ConcurrentMapCacheManager()));
    }

    private static String inTransaction() {
        return " " + TransactionSynchronizationManager.isActualTransactionActive();
    }

    /** Returns the value that a call ends in, or the name of its innermost exception. */
    private static String outcome(Callable<?> call) {
        try {
            Object result = call.call();
            if (result instanceof CompletableFuture<?> future) {
                return String.valueOf(future.get());
            }
            if (result instanceof Flux<?> flux) {
                return String.valueOf(flux.single().block());
            }
            return String.valueOf(result instanceof Mono<?> mono ? mono.block() : result);
        } catch (Exception thrown) {
            Throwable cause = thrown;
            while (cause.getCause() != null) {
                cause = cause.getCause();
            }
            return cause.getClass().getSimpleName();
        }
    }

    @Transactional
    static class Prices {
        private final World world;

        Prices(World world) {
            this.world = world;
        }

        @Cacheable(cacheNames = "blocking")
        @CircuitProtected(name = "blocking", fallbackMethod = "blockingSpare")
        public String blocking(String key) {
            return world.load(key);
        }

        @Cacheable(cacheNames = "blockingSync", sync = true)
        @CircuitProtected(name = "blockingSync", fallbackMethod = "blockingSpare")
        public String blockingSync(String key) {
            return world.load(key);
        }

        String blockingSpare(Exception cause) {
            return "spare";
        }

        @Cacheable(cacheNames = "future")
        @CircuitProtected(name = "future", fallbackMethod = "futureSpare")
        public CompletableFuture<String> future(String key) {
            return completedFuture(world.load(key));
        }

        @Cacheable(cacheNames = "futureSync", sync = true)
        @CircuitProtected(name = "futureSync", fallbackMethod = "futureSpare")
        public CompletableFuture<String> futureSync(String key) {
            return completedFuture(world.load(key));
        }

        CompletableFuture<String> futureSpare(Exception cause) {
            return completedFuture("spare");
        }

        @Cacheable(cacheNames = "mono")
        @CircuitProtected(name = "mono", fallbackMethod = "monoSpare")
        public Mono<String> mono(String key) {
            return Mono.just(world.load(key));
        }

        @Cacheable(cacheNames = "monoSync", sync = true)
        @CircuitProtected(name = "monoSync", fallbackMethod = "monoSpare")
        public Mono<String> monoSync(String key) {
            return Mono.just(world.load(key));
        }

        Mono<String> monoSpare(Exception cause) {
            return Mono.just("spare");
        }

        @Cacheable(cacheNames = "flux")
        @CircuitProtected(name = "flux", fallbackMethod = "fluxSpare")
        public Flux<String> flux(String key) {
            return Flux.just(world.load(key));
        }

        @Cacheable(cacheNames = "fluxSync", sync = true)
        @CircuitProtected(name = "fluxSync", fallbackMethod = "fluxSpare")
        public Flux<String> fluxSync(String key) {
            return Flux.just(world.load(key));
        }

        Flux<String> fluxSpare(Exception cause) {
            return Flux.just("spare");
        }

        @Cacheable("undone")
        @CircuitProtected("undone")
        public String undone(String key) {
            TransactionAspectSupport.currentTransactionStatus().setRollbackOnly();
            return world.load(key);
        }
    }

    private static String price(Prices prices, String style, String key) {
        return outcome(() -> Prices.class.getMethod(style, String.class).invoke(prices, key));
    }

    @ParameterizedTest
    @ValueSource(classes = {CacheOutside.class, CacheInside.class})
    void aHitIsServedInAnyStateAndNotCountedAndAFallbacksValueIsNotStored(Class<?> order) {
        with(order).withBean(Prices.class, () -> new Prices(world)).run(context -> {
            Prices prices = context.getBean(Prices.class);
            for (String style : List.of(
                    "blocking", "blockingSync", "future", "futureSync", "mono", "monoSync", "flux", "fluxSync")) {
                world.source = () -> {};
                assertThat(price(prices, style, "hit")).as(style).isEqualTo("hit");
                world.source = () -> {
                    throw new IllegalStateException();
                };
                for (int i = 0; i < 6; i++) {
                    for (int hits = 0; hits < 4; hits++) {
                        assertThat(price(prices, style, "hit")).as(style).isEqualTo("hit");
                    }
                    assertThat(price(prices, style, "miss")).as(style).isEqualTo("spare");
                }
                assertThat(breaker(context, style).getState()).as(style).isEqualTo(CircuitState.OPEN);
                assertThat(counts(breaker(context, style))).as(style).containsExactly(1L, 5L, 0L);
                world.source = () -> {};
                breaker(context, style).forceClose();
                assertThat(price(prices, style, "miss")).as(style).isEqualTo("miss");
            }
            // Whether a rolled-back value is stored follows from Spring's own order.
            world.log.clear();
            prices.undone("a");
            prices.undone("a");
            assertThat(world.log).hasSize(order == CacheInside.class ? 2 : 1);
        });
    }

    @Test
    void theWaitForAFrozenCacheIsNotTimed() {
        var caches = new ConcurrentMapCacheManager() {
            @Override
            protected Cache createConcurrentMapCache(String name) {
                return new ConcurrentMapCache(name) {
                    @Override
                    protected @Nullable Object lookup(Object key) {
                        world.database.run();
                        throw new IllegalStateException("gave up");
                    }
                };
            }
        };
        runner.withUserConfiguration(Lenient.class, Timeouts.class)
                .withPropertyValues(Timeouts.SETTING)
                .withBean(CacheManager.class, () -> caches)
                .withBean(Prices.class, () -> new Prices(world))
                .run(context -> {
                    world.database = () -> Timeouts.expire(context);
                    assertThat(context.getBean(Prices.class).blocking("a")).isEqualTo("a");
                    assertThat(counts(breaker(context, "blocking"))).containsExactly(1L, 0L, 0L);
                });
    }

    @EnableCaching
    static class Lenient implements CachingConfigurer {
        @Override
        public CacheErrorHandler errorHandler() {
            return new LoggingCacheErrorHandler();
        }
    }

    @Transactional
    static class Orders {
        @CircuitProtected(name = "orders", fallbackMethod = "later")
        public String place(Runnable work) {
            work.run();
            return "placed";
        }

        public String later() {
            return "later" + inTransaction();
        }

        @CircuitProtected(name = "orders", fallbackMethod = "note")
        public String noted() {
            return "placed";
        }

        @Transactional
        public String note() {
            return "note" + inTransaction();
        }

        @CircuitProtected(name = "orders", fallbackMethod = "guess")
        public String guessed(Supplier<String> source) {
            return "placed";
        }

        @Cacheable(cacheNames = "guesses", key = "1")
        public String guess(Supplier<String> source) {
            return source.get() + inTransaction();
        }
    }

    /** A caller with the name of the method that it calls. */
    private static String place(Orders orders, Runnable work) {
        return orders.place(work);
    }

    @Test
    void aRefusedConnectionIsARefusalOnlyIfTheBodyNeverStarted() {
        with(CacheOutside.class).withBean(Orders.class).run(context -> {
            Orders orders = context.getBean(Orders.class);
            Runnable refuse = () -> {
                throw new CircuitBreakerException("db");
            };
            Runnable nested = () -> {
                throw new CannotCreateTransactionException("", new CircuitBreakerException("db"));
            };
            assertThat(outcome(() -> place(orders, nested))).isEqualTo("CircuitBreakerException");
            world.database = refuse;
            assertThat(place(orders, () -> {})).isEqualTo("later false");
        });
    }

    @Test
    void aFallbacksOwnAnnotationsApplyAndThoseOfItsClassDoNot() {
        with(CacheOutside.class).withBean(Orders.class).run(context -> {
            Orders orders = context.getBean(Orders.class);
            breaker(context, "orders").forceOpen();
            world.database = () -> world.log.add("begun");
            assertThat(orders.place(() -> {})).isEqualTo("later false");
            assertThat(orders.guessed(() -> "first")).isEqualTo("first false");
            assertThat(orders.guessed(() -> "second")).isEqualTo("first false");
            assertThat(world.log).isEmpty();
            assertThat(orders.noted()).isEqualTo("note true");
        });
    }

    static class Shared {
        @CircuitProtected("shared")
        @Transactional
        @Cacheable(cacheNames = "shared", sync = true)
        public CompletableFuture<String> get(String key) {
            return completedFuture(key);
        }
    }

    @Test
    void aLookForAHitLeavesNoFailureForOtherCallersToShare() {
        List<CompletableFuture<?>> loads = new CopyOnWriteArrayList<>();
        var caches = new CaffeineCacheManager();
        caches.registerCustomCache("shared", Caffeine.newBuilder().buildAsync());
        Cache real = caches.getCache("shared");
        var watched = new SimpleCacheManager();
        watched.setCaches(List.of(new TransactionAwareCacheDecorator(real) {
            @Override
            public <T> CompletableFuture<T> retrieve(Object key, Supplier<CompletableFuture<T>> loader) {
                CompletableFuture<T> load = super.retrieve(key, loader);
                loads.add(load);
                return load;
            }
        }));
        runner.withUserConfiguration(CacheInside.class)
                .withBean(
                        DataSourceTransactionManager.class,
                        () -> new DataSourceTransactionManager(new DriverManagerDataSource("jdbc:h2:mem:")))
                .withBean(CacheManager.class, () -> watched)
                .withBean(Shared.class)
                .run(context -> {
                    assertThat(context.getBean(Shared.class).get("a")).isCompletedWithValue("a");
                    breaker(context, "shared").forceOpen();
                    assertThat(context.getBean(Shared.class).get("a")).isCompletedWithValue("a");
                    assertThat(loads).hasSize(2).noneMatch(CompletableFuture::isCompletedExceptionally);
                });
    }

    static class Unreachable {
        @CircuitProtected(fallbackMethod = "spare")
        public void call() {}

        @Transactional
        private void spare() {}
    }

    @Test
    void annotationsThatNoProxyReachesAreAWarning() {
        var unreachable = runner.withBean(Unreachable.class);
        assertStops(unreachable.withPropertyValues("circuit-breaker.strict=true"), "spare", "no proxy can reach");
        unreachable.run(context -> assertThat(context).hasNotFailed());
    }

    static class Slow {
        @Async
        @CircuitProtected(name = "slow", fallbackMethod = "spare")
        public CompletableFuture<String> async(Callable<String> body) throws Exception {
            return completedFuture(body.call());
        }

        @CircuitProtected(name = "slow", fallbackMethod = "spare")
        public CompletableFuture<String> detached(Executor pool, Supplier<String> work) {
            return CompletableFuture.supplyAsync(work, pool);
        }

        @CircuitProtected(name = "slow", fallbackMethod = "none")
        public Mono<String> waitFor(CompletableFuture<String> shared) {
            return Mono.fromFuture(shared);
        }

        CompletableFuture<String> spare(Exception cause) {
            return completedFuture(cause.getClass().getSimpleName());
        }

        Mono<String> none(Exception cause) {
            return Mono.just(cause.getClass().getSimpleName());
        }
    }

    private ApplicationContextRunner slow() {
        return with(Everything.class)
                .withUserConfiguration(Timeouts.class)
                .withPropertyValues(Timeouts.SETTING, "circuit-breaker.defaults.max-concurrent-calls=1")
                .withBean(Slow.class);
    }

    @Test
    void anAsyncBodyIsInterruptedKeepsItsSlotAndItsLateValueWins() {
        slow().run(context -> {
            Slow slow = context.getBean(Slow.class);
            assertThat(outcome(() -> slow.async(() -> {
                        Timeouts.expire(context);
                        Thread.sleep(30_000);
                        return "never";
                    })))
                    .isEqualTo("CallTimeoutException");
            assertThat(outcome(() -> slow.async(() -> {
                        Timeouts.expire(context);
                        return "committed beside " + slow.async(() -> "second").join();
                    })))
                    .isEqualTo("committed beside CircuitBreakerException");
        });
    }

    @Test
    void workBehindACancelledFutureIsNotSeenAndAPublisherThatOthersCancelFails() {
        slow().run(context -> {
            Slow slow = context.getBean(Slow.class);
            List<Runnable> unfinished = new ArrayList<>();
            for (int i = 0; i < 2; i++) {
                CompletableFuture<String> answer = slow.detached(unfinished::add, () -> "late");
                Timeouts.expire(context);
                assertThat(answer.get()).isEqualTo("CallTimeoutException");
            }
            assertThat(unfinished).hasSize(2);

            CompletableFuture<String> shared = new CompletableFuture<>();
            CompletableFuture<String> answer = slow.waitFor(shared).toFuture();
            shared.cancel(true);
            assertThat(answer.get()).isEqualTo(CancellationException.class.getSimpleName());
            assertThat(counts(breaker(context, "slow"))).containsExactly(0L, 3L, 0L);
        });
    }

    @Validated
    @CircuitProtected("all")
    static class All {
        private final World world;

        All(World world) {
            this.world = world;
        }

        private String work(String key) {
            if (key.equals("flaky") && !world.log.contains(key)) {
                throw new IllegalArgumentException(world.load(key));
            }
            return world.load(key) + inTransaction();
        }

        @Cacheable("blocking")
        public String cachedBlocking(String key) {
            return work(key);
        }

        @Transactional
        public String transactedBlocking(String key) {
            return work(key);
        }

        public String validatedBlocking(@NotEmpty String key) {
            return work(key);
        }

        @PreAuthorize("#p0 != ''")
        public String securedBlocking(String key) {
            return work(key);
        }

        @Retryable(backoff = @Backoff(delay = 1))
        public String retriedBlocking(String key) {
            return work(key);
        }

        @EventListener
        public String heardBlocking(Integer event) {
            return work("heard");
        }

        @Scheduled(initialDelay = 3_600_000, fixedDelay = 3_600_000)
        public String dueBlocking() {
            return work("due");
        }

        @Cacheable("future")
        public CompletableFuture<String> cachedFuture(String key) {
            return completedFuture(work(key));
        }

        @Transactional
        public CompletableFuture<String> transactedFuture(String key) {
            return completedFuture(work(key));
        }

        @Async
        public CompletableFuture<String> asyncFuture(String key) {
            return completedFuture(work(key));
        }

        public CompletableFuture<String> validatedFuture(@NotEmpty String key) {
            return completedFuture(work(key));
        }

        @PreAuthorize("#p0 != ''")
        public CompletableFuture<String> securedFuture(String key) {
            return completedFuture(work(key));
        }

        @Retryable(backoff = @Backoff(delay = 1))
        public CompletableFuture<String> retriedFuture(String key) {
            return completedFuture(work(key));
        }

        @EventListener
        public CompletableFuture<String> heardFuture(Integer event) {
            return completedFuture(work("heard"));
        }

        @Cacheable("mono")
        public Mono<String> cachedMono(String key) {
            return Mono.fromSupplier(() -> work(key));
        }

        @Transactional
        public Mono<String> transactedMono(String key) {
            return Mono.fromSupplier(() -> work(key));
        }

        public Mono<String> validatedMono(@NotEmpty String key) {
            return Mono.fromSupplier(() -> work(key));
        }

        @PreAuthorize("#p0 != ''")
        public Mono<String> securedMono(String key) {
            return Mono.fromSupplier(() -> work(key));
        }

        @Retryable(backoff = @Backoff(delay = 1))
        public Mono<String> retriedMono(String key) {
            return Mono.fromSupplier(() -> work(key));
        }

        @EventListener
        public Mono<String> heardMono(Integer event) {
            return Mono.fromSupplier(() -> work("heard"));
        }

        @Scheduled(initialDelay = 3_600_000, fixedDelay = 3_600_000)
        public Mono<String> dueMono() {
            return Mono.fromSupplier(() -> work("due"));
        }
    }

    @Test
    void withAHealthyDependencyOnAndOffAgree() {
        List<String> off = everyCall(false);
        assertThat(off)
                .contains("transactedBlocking(a): a true [a]", "retriedBlocking(flaky): flaky false [flaky, flaky]");
        assertThat(everyCall(true)).containsExactlyElementsOf(off);
    }

    private List<String> everyCall(boolean enabled) {
        List<String> seen = new ArrayList<>();
        with(Everything.class)
                .withPropertyValues("circuit-breaker.enabled=" + enabled)
                .withBean(MethodValidationPostProcessor.class)
                .withBean(All.class, () -> new All(world))
                .run(context -> {
                    SecurityContextHolder.getContext()
                            .setAuthentication(new TestingAuthenticationToken("user", "", "ROLE_USER"));
                    if (enabled) {
                        breaker(context, "all").forceClose();
                    }
                    for (var method : Methods.of(All.class)) {
                        if (method.getName().matches("(cached|transacted|async|validated|secured|retried).*")) {
                            for (String key : List.of("a", "a", "", "flaky")) {
                                world.log.clear();
                                String result = outcome(() -> method.invoke(context.getBean(All.class), key));
                                seen.add(method.getName() + "(" + key + "): " + result + " " + world.log);
                            }
                        }
                    }
                    world.log.clear();
                    context.publishEvent(1);
                    context.getBean(ScheduledTaskHolder.class)
                            .getScheduledTasks()
                            .forEach(task -> task.getTask().getRunnable().run());
                    assertThat(world.log).hasSize(5);
                    seen.addAll(world.log.stream().sorted().toList());
                    SecurityContextHolder.clearContext();
                });
        return seen;
    }
}
