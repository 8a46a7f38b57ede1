package dev.circuitbreaker.spring.aop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.circuitbreaker.spring.CircuitProtected;
import dev.circuitbreaker.spring.testing.Contexts;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscription;
import reactor.core.publisher.BaseSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Operators;

/** What a subscriber asks for, and when, is never held against the service. */
class DemandTest extends Contexts {
    private static final AtomicInteger FALLBACKS = new AtomicInteger();

    static class Prices {
        @CircuitProtected("prices")
        public Mono<Integer> one(int price) {
            return Mono.just(price);
        }

        @CircuitProtected(name = "prices", fallbackMethod = "spare")
        public Flux<Integer> all(Publisher<Integer> source) {
            return Flux.from(source);
        }

        Flux<Integer> spare(Exception cause) {
            FALLBACKS.incrementAndGet();
            return Flux.range(10, 5);
        }
    }

    private static final class Reader extends BaseSubscriber<Integer> {
        final List<Integer> read = new ArrayList<>();

        @Override
        protected void hookOnSubscribe(Subscription subscription) {}

        @Override
        protected void hookOnNext(Integer item) {
            read.add(item);
        }
    }

    @Test
    void aSlowSubscriberMakesNoCallSlow() {
        runner.withBean(Prices.class)
                .withPropertyValues("circuit-breaker.defaults.slow-call-threshold=1s")
                .run(context -> {
                    Reader reader = Flux.range(0, 8)
                            .concatMap(context.getBean(Prices.class)::one)
                            .subscribeWith(new Reader());
                    for (int i = 0; i < 8; i++) {
                        reader.request(1);
                        clock.advance(Duration.ofSeconds(5));
                    }
                    assertThat(reader.read).hasSize(8);
                    assertThat(counts(breaker(context, "prices"))).containsExactly(8L, 0L, 0L);

                    context.getBean(Prices.class)
                            .one(1)
                            .subscribeWith(new Reader())
                            .cancel();
                    assertThat(counts(breaker(context, "prices"))).containsExactly(8L, 0L, 0L);
                });
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "enabled=false",
                "defaults.preset=default",
                "defaults.preset=adaptive",
                "defaults.call-timeout=1m"
            })
    void aSourceThatEmitsAtOnceStopsWhenItIsCancelled(String setting) {
        runner.withBean(Prices.class)
                .withPropertyValues("circuit-breaker." + setting)
                .run(context -> {
                    AtomicInteger made = new AtomicInteger();
                    Flux<Integer> prices = context.getBean(Prices.class)
                            .all(Flux.range(0, 100_000).doOnNext(item -> made.incrementAndGet()));

                    assertThat(prices.next().block()).isZero();
                    assertThat(made.getAndSet(0)).isOne();
                    assertThat(prices.takeWhile(item -> item < 3).count().block())
                            .isEqualTo(3);
                    assertThat(made).hasValue(4);
                });
    }

    @Test
    void aFallbackGetsTheDemandThatIsLeft() {
        runner.withBean(Prices.class).run(context -> {
            Reader reader = context.getBean(Prices.class)
                    .all(Flux.just(1, 2).concatWith(Mono.error(new IOException())))
                    .subscribeWith(new Reader());
            reader.request(3);
            assertThat(reader.read).containsExactly(1, 2, 10);
            reader.request(1);
            assertThat(reader.read).containsExactly(1, 2, 10, 11);
        });
    }

    @Test
    void noFallbackRunsForASubscriberWhoHasLeft() {
        runner.withBean(Prices.class).run(context -> {
            List<Runnable> fail = new ArrayList<>();
            Publisher<Integer> late = subscriber -> {
                subscriber.onSubscribe(Operators.emptySubscription());
                fail.add(() -> subscriber.onError(new IOException()));
            };
            int before = FALLBACKS.get();
            context.getBean(Prices.class).all(late).subscribe().dispose();
            fail.get(0).run();
            assertThat(FALLBACKS).hasValue(before);
            assertThat(counts(breaker(context, "prices"))).containsExactly(0L, 0L, 1L);
        });
    }
}
