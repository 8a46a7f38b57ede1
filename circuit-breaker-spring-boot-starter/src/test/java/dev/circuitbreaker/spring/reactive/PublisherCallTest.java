package dev.circuitbreaker.spring.reactive;

import static org.assertj.core.api.Assertions.assertThat;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.CircuitBreakerFactory;
import dev.circuitbreaker.core.engine.Gate;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.BaseSubscriber;
import reactor.core.publisher.Mono;

class PublisherCallTest {
    @AutoClose("shutdownNow")
    private final ExecutorService other = Executors.newSingleThreadExecutor();

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aCancellationAtAnyMomentGivesBackTheSlotAndReachesTheSource(boolean timed) {
        var config = CircuitBreakerConfig.builder().maxConcurrentCalls(1);
        CircuitBreaker breaker = CircuitBreakerFactory.builder()
                .defaults((timed ? config.callTimeout(Duration.ofHours(1)) : config).build())
                .build()
                .create("pay");
        AtomicInteger open = new AtomicInteger();
        Mono<String> source =
                Mono.<String>never().doOnSubscribe(it -> open.incrementAndGet()).doOnCancel(open::decrementAndGet);
        Mono<String> call = PublisherCall.mono(Gate.of(breaker), () -> source);

        for (int i = 0; i < 5000; i++) {
            var subscriber = new BaseSubscriber<String>() {};
            var cancelling = CompletableFuture.runAsync(subscriber::cancel, other);
            for (int spin = 0; spin < i % 500; spin++) {
                Thread.onSpinWait();
            }
            call.subscribe(subscriber);
            cancelling.join();

            assertThat(breaker.snapshot().running()).hasValue(0);
            assertThat(open).hasValue(0);
        }
    }
}
