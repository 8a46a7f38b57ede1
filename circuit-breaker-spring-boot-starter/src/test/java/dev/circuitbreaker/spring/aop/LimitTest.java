package dev.circuitbreaker.spring.aop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.circuitbreaker.core.CircuitBreakerException;
import dev.circuitbreaker.spring.CircuitProtected;
import dev.circuitbreaker.spring.testing.Contexts;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** {@code max-concurrent-calls} under each style of annotated method. */
class LimitTest extends Contexts {
    enum Ending {
        VALUE,
        ERROR,
        CANCEL
    }

    static class Client {
        @CircuitProtected(name = "shop", fallbackMethod = "why")
        public String blocking(Supplier<String> work) {
            return work.get();
        }

        @CircuitProtected(name = "shop", fallbackMethod = "whyLater")
        public CompletableFuture<String> future(CompletableFuture<String> work) {
            return work;
        }

        @CircuitProtected(name = "shop", fallbackMethod = "whyMono")
        public Mono<String> mono(Mono<String> work) {
            return work;
        }

        @CircuitProtected(name = "shop", fallbackMethod = "whyFlux")
        public Flux<String> flux(Flux<String> work) {
            return work;
        }

        String why(CircuitBreakerException refusal) {
            return refusal.getKind() + " while " + refusal.getState();
        }

        CompletableFuture<String> whyLater(CircuitBreakerException refusal) {
            return CompletableFuture.completedFuture(why(refusal));
        }

        Mono<String> whyMono(CircuitBreakerException refusal) {
            return Mono.just(why(refusal));
        }

        Flux<String> whyFlux(CircuitBreakerException refusal) {
            return Flux.just(why(refusal));
        }
    }

    private final ApplicationContextRunner shop =
            runner.withBean(Client.class).withPropertyValues("circuit-breaker.services.shop.max-concurrent-calls=1");

    private static List<String> callEachStyle(Client client) {
        return List.of(
                client.blocking(() -> "real"),
                client.future(CompletableFuture.completedFuture("real")).join(),
                client.mono(Mono.just("real")).block(),
                client.flux(Flux.just("real")).blockLast());
    }

    private static void assertFull(Client client) {
        assertThat(callEachStyle(client)).containsOnly("LIMIT while CLOSED");
    }

    private static void assertFree(ApplicationContext context) {
        assertThat(callEachStyle(context.getBean(Client.class))).containsOnly("real");
        assertThat(breaker(context, "shop").snapshot().running()).hasValue(0);
    }

    private static void end(Ending ending, CompletableFuture<String> work, Runnable cancel) {
        switch (ending) {
            case VALUE -> work.complete("late");
            case ERROR -> work.completeExceptionally(new IOException());
            case CANCEL -> cancel.run();
        }
    }

    @ParameterizedTest
    @EnumSource
    void aBlockingCallHoldsItsSlotUntilItReturnsOrThrows(Ending ending) {
        shop.run(context -> {
            Client client = context.getBean(Client.class);
            var started = new CompletableFuture<Boolean>();
            var work = new CompletableFuture<String>();
            var caller = CompletableFuture.supplyAsync(() -> client.blocking(() -> {
                started.complete(true);
                return work.join();
            }));
            started.get(30, TimeUnit.SECONDS);
            assertFull(client);
            end(ending, work, () -> work.cancel(true));
            caller.exceptionally(thrown -> "failed").join();
            assertFree(context);
        });
    }

    @ParameterizedTest
    @EnumSource
    void aFutureHoldsItsSlotUntilItEnds(Ending ending) {
        shop.run(context -> {
            Client client = context.getBean(Client.class);
            var work = new CompletableFuture<String>();
            var caller = client.future(work);
            assertFull(client);
            end(ending, work, () -> caller.cancel(true));
            assertFree(context);
        });
    }

    @ParameterizedTest
    @EnumSource
    void aMonoHoldsItsSlotFromSubscriptionToItsEnd(Ending ending) {
        shop.run(context -> {
            Client client = context.getBean(Client.class);
            var work = new CompletableFuture<String>();
            Mono<String> call = client.mono(Mono.fromFuture(work));
            assertFree(context);
            Disposable caller = call.onErrorComplete().subscribe();
            assertFull(client);
            end(ending, work, caller::dispose);
            assertFree(context);
        });
    }

    @ParameterizedTest
    @EnumSource
    void aFluxHoldsItsSlotPastItsFirstItem(Ending ending) {
        shop.run(context -> {
            Client client = context.getBean(Client.class);
            var work = new CompletableFuture<String>();
            Disposable caller = client.flux(Flux.just("first").concatWith(Mono.fromFuture(work)))
                    .onErrorComplete()
                    .subscribe();
            assertFull(client);
            end(ending, work, caller::dispose);
            assertFree(context);
        });
    }

    @Test
    void aStreamThatWasAProbeKeepsItsSlotAfterTheBreakerCloses() {
        shop.withPropertyValues("circuit-breaker.services.shop.success-threshold=1")
                .run(context -> {
                    Client client = context.getBean(Client.class);
                    halfOpen(breaker(context, "shop"));
                    Disposable caller = client.flux(Flux.just("first").concatWith(Flux.never()))
                            .subscribe();
                    assertFull(client);
                    caller.dispose();
                    assertFree(context);
                });
    }

    @Test
    void aRetryOrTheNextCallFindsTheSlotFree() {
        shop.run(context -> {
            Client client = context.getBean(Client.class);
            assertThatThrownBy(client.mono(Mono.error(new IOException())).retry(2)::block)
                    .hasCauseInstanceOf(IOException.class);
            assertThat(client.mono(Mono.just("one"))
                            .flatMap(one -> client.mono(Mono.just("two")))
                            .block())
                    .isEqualTo("two");
            assertThat(client.flux(Flux.just("one", "more"))
                            .take(1)
                            .concatWith(client.flux(Flux.just("two")))
                            .blockLast())
                    .isEqualTo("two");
            assertFree(context);
        });
    }

    @Test
    void aLimitOfNoCallsStopsStartUp() {
        assertStops(
                runner.withPropertyValues("circuit-breaker.services.shop.max-concurrent-calls=0"),
                "services.shop.max-concurrent-calls",
                "at least 1");
    }
}
