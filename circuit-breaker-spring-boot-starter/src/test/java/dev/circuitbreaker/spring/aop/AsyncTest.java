package dev.circuitbreaker.spring.aop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerException;
import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.spring.CircuitProtected;
import dev.circuitbreaker.spring.testing.Contexts;
import io.reactivex.rxjava3.core.Single;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.aop.Advisor;
import org.springframework.aop.support.NameMatchMethodPointcutAdvisor;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.core.Ordered;
import org.springframework.retry.interceptor.RetryInterceptorBuilder;
import org.springframework.scheduling.annotation.Async;
import org.springframework.scheduling.annotation.EnableAsync;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.context.Context;

class AsyncTest extends Contexts {
    @SuppressWarnings("unused")
    @CircuitProtected("shop")
    static class Client {
        @CircuitProtected(name = "shop", fallbackMethod = "spareStage")
        public CompletionStage<String> stage(Callable<CompletionStage<String>> work) throws Exception {
            return work.call();
        }

        private CompletableFuture<String> spareStage(IOException e) {
            return CompletableFuture.completedFuture("io");
        }

        private CompletableFuture<String> spareStage(ArithmeticException e) {
            return CompletableFuture.completedFuture("named");
        }

        private CompletableFuture<String> spareStage() {
            return CompletableFuture.completedFuture("refused");
        }

        @Async
        public CompletableFuture<String> elsewhere() throws IOException {
            throw new IOException();
        }

        public Mono<String> mono(Supplier<Mono<String>> work) {
            return work.get();
        }

        @CircuitProtected(name = "shop", fallbackMethod = "spareFlux")
        public Flux<Integer> flux(Flux<Integer> source) {
            return source;
        }

        private Flux<Integer> spareFlux(Flux<Integer> source, Exception e) throws IOException {
            if (e instanceof TimeoutException) {
                throw new IOException("from the fallback");
            }
            return Flux.just(-1);
        }

        public Single<String> single(Single<String> source) {
            return source;
        }

        public void blocking() {
            throw new IllegalStateException();
        }
    }

    @EnableAsync
    static class Asynchronous {}

    private void with(Scenario test) {
        runner.withUserConfiguration(Asynchronous.class)
                .withBean(Client.class)
                .withPropertyValues(
                        "circuit-breaker.defaults.half-open-max-attempts=1",
                        "circuit-breaker.defaults.success-threshold=1",
                        "circuit-breaker.defaults.ignore-exceptions=java.lang.ArithmeticException")
                .run(context -> test.accept(context.getBean(Client.class), breaker(context, "shop")));
    }

    private interface Scenario {
        void accept(Client client, CircuitBreaker breaker) throws Exception;
    }

    @Test
    void futuresHaveTheSameFallbackRules() {
        with((client, breaker) -> {
            assertThat(client.stage(() -> CompletableFuture.<String>failedFuture(new IOException())
                            .thenApply(String::trim)))
                    .isCompletedWithValue("io");
            assertThat(client.stage(() -> CompletableFuture.failedFuture(new ArithmeticException())))
                    .isCompletedWithValue("named");
            assertThat(client.stage(() -> {
                        throw new IOException();
                    }))
                    .isCompletedWithValue("io");
            assertThatThrownBy(client.stage(() -> null).toCompletableFuture()::join)
                    .hasMessageContaining("Client.stage(Callable) returned null in place of a CompletionStage");
            assertThatThrownBy(client.elsewhere()::join).hasRootCauseInstanceOf(IOException.class);
            assertThat(counts(breaker)).containsExactly(0L, 4L, 1L);
            assertThat(breaker.snapshot().fallbacks()).isEqualTo(3);

            breaker.forceOpen();
            assertThat(client.stage(() -> null)).isCompletedWithValue("refused");
            assertThatThrownBy(client.elsewhere()::join).hasRootCauseInstanceOf(CircuitBreakerException.class);
        });
    }

    @Test
    void aCancelledProbeCountsNothingAndTheNextCallGetsItsSlot() {
        with((client, breaker) -> {
            halfOpen(breaker);
            CompletableFuture<String> source = new CompletableFuture<>();
            client.stage(() -> source).toCompletableFuture().cancel(true);
            assertThat(source).isCancelled();
            for (Supplier<Disposable> probe : List.<Supplier<Disposable>>of(
                    client.mono(Mono::never)::subscribe, client.flux(Flux.never())::subscribe)) {
                Disposable subscription = probe.get();
                assertThat(breaker.canExecute()).isFalse();
                subscription.dispose();
            }
            assertThat(counts(breaker)).containsExactly(0L, 5L, 3L);
            assertThat(client.mono(Mono::empty).block()).isNull();
            assertThat(breaker.getState()).isEqualTo(CircuitState.CLOSED);
        });
    }

    @Test
    void eachSubscriptionIsACallAndARefusalStartsNoWork() {
        with((client, breaker) -> {
            AtomicInteger started = new AtomicInteger();
            Mono<String> failing =
                    client.mono(() -> Mono.error(new IllegalStateException("try " + started.incrementAndGet())));
            assertThat(counts(breaker)).containsOnly(0L);
            assertThatThrownBy(failing.retry(2)::block).hasMessage("try 3");
            assertThat(counts(breaker)).containsExactly(0L, 3L, 0L);
            assertThatThrownBy(failing.retry(5)::block).isInstanceOf(CircuitBreakerException.class);
            assertThat(started).hasValue(5);
        });
    }

    @Test
    void anEndlessProbeClosesItOnItsFirstItemAndKeepsDemandAndContext() {
        with((client, breaker) -> {
            List<Long> demand = new ArrayList<>();
            halfOpen(breaker);
            client.flux(Flux.just(1).concatWith(Flux.never())).subscribe();
            assertThat(breaker.getState()).isEqualTo(CircuitState.CLOSED);

            assertThat(client.flux(Flux.range(0, 100).doOnRequest(demand::add))
                            .take(2)
                            .collectList()
                            .block())
                    .containsExactly(0, 1);
            assertThat(demand).containsExactly(2L);
            assertThat(client.mono(() -> Mono.deferContextual(context -> Mono.just(context.<String>get("user"))))
                            .contextWrite(Context.of("user", "ada"))
                            .block())
                    .isEqualTo("ada");
            assertThat(counts(breaker)).containsExactly(3L, 5L, 0L);
        });
    }

    @Test
    void publishersHaveTheSameFallbackRules() {
        with((client, breaker) -> {
            assertThat(client.flux(Flux.just(1).concatWith(Flux.error(new IOException())))
                            .collectList()
                            .block())
                    .containsExactly(1, -1);
            assertThatThrownBy(client.flux(Flux.error(new ArithmeticException()))::blockLast)
                    .isInstanceOf(ArithmeticException.class);
            assertThat(catchThrowable(client.flux(Flux.error(new TimeoutException()))::blockLast)
                            .getCause()
                            .getSuppressed())
                    .hasAtLeastOneElementOfType(TimeoutException.class);
            assertThatThrownBy(client.mono(() -> null)::block).hasMessageContaining("returned null in place of a Mono");
            assertThat(client.single(Single.just("rx")).blockingGet()).isEqualTo("rx");
            assertThat(counts(breaker)).containsExactly(1L, 3L, 1L);
            assertThat(breaker.snapshot().fallbacks()).isEqualTo(1);

            breaker.forceOpen();
            assertThat(client.flux(Flux.just(1)).blockLast()).isEqualTo(-1);
            assertThatThrownBy(client.single(Single.just("rx"))::blockingGet)
                    .isInstanceOf(CircuitBreakerException.class);
        });
    }

    @ParameterizedTest
    @CsvSource({"unrelated=1,1", "circuit-breaker.order=2147483647,3"})
    void aRetryInsideCountsOnceAndOneOutsideCountsEachTry(String property, long failures) {
        NameMatchMethodPointcutAdvisor retry = new NameMatchMethodPointcutAdvisor(
                RetryInterceptorBuilder.stateless().maxAttempts(3).build());
        retry.setMappedName("blocking");
        retry.setOrder(Ordered.LOWEST_PRECEDENCE - 1); // as @EnableRetry does
        runner.withBean(Client.class)
                .withBean(
                        "retry",
                        Advisor.class,
                        () -> retry,
                        definition -> definition.setRole(BeanDefinition.ROLE_INFRASTRUCTURE))
                .withPropertyValues(property)
                .run(context -> {
                    assertThatThrownBy(context.getBean(Client.class)::blocking)
                            .isInstanceOf(IllegalStateException.class);
                    assertThat(breaker(context, "shop").snapshot().failures()).isEqualTo(failures);
                });
    }
}
