package dev.circuitbreaker.spring.aop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.circuitbreaker.core.CallTimeoutException;
import dev.circuitbreaker.core.ManualTicker;
import dev.circuitbreaker.spring.CircuitProtected;
import dev.circuitbreaker.spring.testing.Contexts;
import dev.circuitbreaker.spring.testing.Timeouts;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Hooks;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

class CallTimeoutTest extends Contexts {
    private final ApplicationContextRunner timed = runner.withUserConfiguration(Timeouts.class)
            .withBean(Client.class)
            .withPropertyValues(Timeouts.SETTING, "circuit-breaker.defaults.max-concurrent-calls=1");
    private final List<Throwable> dropped = new CopyOnWriteArrayList<>();

    enum Style {
        BLOCKING,
        FUTURE,
        MONO,
        FLUX
    }

    @SuppressWarnings("unused")
    static class Client {
        @CircuitProtected(name = "shop", fallbackMethod = "blockingSpare")
        public String blocking(Future<String> source) throws Exception {
            try {
                return source.get();
            } finally {
                source.cancel(true);
            }
        }

        private String blockingSpare(CallTimeoutException e) {
            return "spare";
        }

        @CircuitProtected(name = "shop", fallbackMethod = "futureSpare")
        public CompletableFuture<String> future(CompletableFuture<String> source) {
            return source;
        }

        private CompletableFuture<String> futureSpare(CallTimeoutException e) {
            return CompletableFuture.completedFuture("spare");
        }

        @CircuitProtected(name = "shop", fallbackMethod = "monoSpare")
        public Mono<String> mono(Mono<String> source) {
            return source;
        }

        private Mono<String> monoSpare(Exception e) {
            return Mono.just("spare");
        }

        @CircuitProtected(name = "shop", fallbackMethod = "fluxSpare")
        public Flux<String> flux(Flux<String> source) {
            return source;
        }

        private Flux<String> fluxSpare(CallTimeoutException e) {
            return Flux.just("spare");
        }

        @CircuitProtected(name = "shop", fallbackMethod = "refused")
        public String plain(Callable<String> work) throws Exception {
            return work.call();
        }

        private String refused() {
            return "refused";
        }

        @CircuitProtected(name = "shop", fallbackMethod = "refusedMono")
        public Mono<String> plain(Mono<String> source) {
            return source;
        }

        private Mono<String> refusedMono() {
            return Mono.just("refused");
        }
    }

    @BeforeEach
    void watchDroppedErrors() {
        Hooks.onErrorDropped(dropped::add);
    }

    @AfterEach
    void noErrorWasDropped() {
        Hooks.resetOnErrorDropped();
        assertThat(dropped).isEmpty();
    }

    /** Returns once the call is waiting for its source. */
    private static Future<String> start(Style style, ApplicationContext context, CompletableFuture<String> source) {
        Client client = context.getBean(Client.class);
        Future<String> call = switch (style) {
            case BLOCKING -> {
                var task = new FutureTask<>(() -> client.blocking(source) + (Thread.interrupted() ? "!" : ""));
                new Thread(task).start();
                yield task;
            }
            case FUTURE -> client.future(source);
            case MONO -> client.mono(Mono.fromFuture(source)).toFuture();
            case FLUX -> client.flux(Mono.fromFuture(source).flux()).single().toFuture();
        };
        await().until(() -> source.getNumberOfDependents() > 0);
        return call;
    }

    @ParameterizedTest
    @EnumSource
    void aHungCallIsOneFailureAndGivesBackItsSlot(Style style) {
        timed.run(context -> {
            var hung = new CompletableFuture<String>();
            Future<String> call = start(style, context, hung);
            Timeouts.expire(context);
            assertThat(call.get(10, TimeUnit.SECONDS)).isEqualTo("spare");
            assertThat(hung).isCancelled();

            var prompt = new CompletableFuture<String>();
            call = start(style, context, prompt);
            context.getBean(ManualTicker.class).advance(Timeouts.LIMIT.minusMillis(1));
            prompt.complete("real");
            assertThat(call.get(10, TimeUnit.SECONDS)).isEqualTo("real");
            Timeouts.expire(context);
            assertThat(counts(breaker(context, "shop"))).containsExactly(1L, 1L, 0L);
        });
    }

    @ParameterizedTest
    @EnumSource
    void observeModeCountsTheFailureAndEndsNothing(Style style) {
        timed.withPropertyValues("circuit-breaker.defaults.mode=observe").run(context -> {
            var source = new CompletableFuture<String>();
            Future<String> call = start(style, context, source);
            Timeouts.expire(context);
            assertThat(counts(breaker(context, "shop"))).containsExactly(0L, 1L, 0L);
            source.complete("late");
            assertThat(call.get(10, TimeUnit.SECONDS)).isEqualTo("late");
            assertThat(counts(breaker(context, "shop"))).containsExactly(0L, 1L, 0L);
        });
    }

    @Test
    void aFallbackWithNoExceptionDoesNotAnswer() {
        timed.run(context -> {
            Client client = context.getBean(Client.class);
            assertThatThrownBy(() -> client.plain(() -> {
                        Timeouts.expire(context);
                        return new CompletableFuture<String>().get(10, TimeUnit.SECONDS);
                    }))
                    .isInstanceOf(CallTimeoutException.class)
                    .hasCauseInstanceOf(InterruptedException.class);

            Future<String> call = client.plain(Mono.never()).toFuture();
            Timeouts.expire(context);
            assertThatThrownBy(() -> call.get(10, TimeUnit.SECONDS)).hasCauseInstanceOf(CallTimeoutException.class);
        });
    }

    @Test
    void aStreamIsTimedToItsFirstItem() {
        timed.run(context -> {
            Sinks.Many<String> source = Sinks.many().unicast().onBackpressureBuffer();
            var items = context.getBean(Client.class)
                    .flux(source.asFlux())
                    .collectList()
                    .toFuture();
            source.tryEmitNext("one").orThrow();
            Timeouts.expire(context);
            source.tryEmitNext("two").orThrow();
            source.tryEmitComplete().orThrow();
            assertThat(items).isCompletedWithValue(List.of("one", "two"));
            assertThat(counts(breaker(context, "shop"))).containsExactly(1L, 0L, 0L);
        });
    }

    @Test
    void aSourceThatFailsOnceItIsCancelledIsNotLogged() {
        timed.run(context -> {
            Client client = context.getBean(Client.class);
            Mono<String> blocking = Mono.fromCallable(() -> {
                Timeouts.expire(context);
                throw new InterruptedException();
            });
            assertThat(client.mono(blocking).block()).isEqualTo("spare");

            var stubborn = new CompletableFuture<String>();
            var call = client.mono(Mono.fromFuture(stubborn, true)).toFuture();
            Timeouts.expire(context);
            stubborn.completeExceptionally(new IOException());
            assertThat(call).isCompletedWithValue("spare");
            assertThat(counts(breaker(context, "shop"))).containsExactly(0L, 2L, 0L);
        });
    }
}
