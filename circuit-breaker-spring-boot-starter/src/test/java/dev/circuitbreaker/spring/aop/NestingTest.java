package dev.circuitbreaker.spring.aop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.spring.CircuitProtected;
import dev.circuitbreaker.spring.testing.Contexts;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.BiFunction;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** One annotated method calls another through the same breaker, which has one probe slot. */
class NestingTest extends Contexts {
    static class Inner {
        @CircuitProtected("shop")
        public String value() {
            return "ok";
        }

        @CircuitProtected("shop")
        public Mono<String> mono() {
            return Mono.just("ok");
        }

        @CircuitProtected("shop")
        public CompletableFuture<String> hang() {
            return new CompletableFuture<>();
        }
    }

    static class Outer {
        @CircuitProtected("shop")
        public String value(Inner inner) {
            return inner.value();
        }

        @CircuitProtected("shop")
        public CompletableFuture<String> future(Inner inner) {
            return CompletableFuture.completedFuture(inner.value());
        }

        @CircuitProtected("shop")
        public Mono<String> mono(Inner inner) {
            return inner.mono();
        }

        @CircuitProtected("shop")
        public Mono<String> elsewhere(Inner inner) {
            return inner.mono().subscribeOn(Schedulers.parallel());
        }
    }

    private void closesWith(BiFunction<Outer, Inner, String> call, String answer) {
        runner.withBean(Inner.class)
                .withBean(Outer.class)
                .withPropertyValues("circuit-breaker.defaults.half-open-max-attempts=1")
                .run(context -> {
                    CircuitBreaker breaker = halfOpen(breaker(context, "shop"));
                    for (int i = 0; i < 3; i++) {
                        assertThat(call.apply(context.getBean(Outer.class), context.getBean(Inner.class)))
                                .isEqualTo(answer);
                    }

                    assertThat(breaker.getState()).isEqualTo(CircuitState.CLOSED);
                });
    }

    @Test
    void onOneThreadTheInnerCallSharesTheSlot() {
        closesWith(Outer::value, "ok");
        closesWith((outer, inner) -> outer.future(inner).join(), "ok");
        closesWith((outer, inner) -> outer.mono(inner).block(), "ok");
    }

    @Test
    void soDoesAPublisherOnAnotherThread() {
        closesWith((outer, inner) -> outer.elsewhere(inner).block(), "ok");
    }

    @Test
    void theCallersTimeoutOnAFutureIsAFailure() {
        runner.withBean(Inner.class).run(context -> {
            Inner inner = context.getBean(Inner.class);
            assertThatThrownBy(inner.hang().orTimeout(1, TimeUnit.MILLISECONDS)::join)
                    .hasCauseInstanceOf(TimeoutException.class);
            assertThat(counts(breaker(context, "shop"))).containsExactly(0L, 1L, 0L);
        });
    }
}
