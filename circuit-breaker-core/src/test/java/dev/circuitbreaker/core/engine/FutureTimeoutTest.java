package dev.circuitbreaker.core.engine;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.ManualTicker;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** What an operation does before it gives its stage is a blocking call. */
class FutureTimeoutTest {
    private final ManualTicker ticker = new ManualTicker();
    private final CircuitBreaker breaker = CircuitBreaker.of(
            "shop",
            CircuitBreakerConfig.builder().callTimeout(Duration.ofSeconds(2)).build(),
            ticker);
    private final CompletableFuture<String> source = new CompletableFuture<>();

    @AfterEach
    void itCountsOnceAndLeavesNoInterrupt() {
        assertThat(Thread.interrupted()).isFalse();
        assertThat(breaker.snapshot().failures()).isOne();
    }

    private CompletableFuture<String> after(long millis, Supplier<CompletionStage<String>> rest) {
        return breaker.executeAsync(
                () -> {
                    ticker.advance(Duration.ofMillis(millis));
                    return rest.get();
                },
                cause -> completedFuture(cause.getClass().getSimpleName()));
    }

    @Test
    void itIsInterruptedAndAValueThatComesAllTheSameWins() {
        assertThat(after(
                        2000,
                        () -> completedFuture(
                                "interrupted: " + Thread.currentThread().isInterrupted())))
                .isCompletedWithValue("interrupted: true");
    }

    @Test
    void whatItThrowsThenIsATimeout() {
        assertThat(after(2000, () -> {
                    throw new IllegalStateException();
                }))
                .isCompletedWithValue("CallTimeoutException");
    }

    @Test
    void soIsAStageThatHasFailed() {
        assertThat(after(2000, () -> CompletableFuture.failedFuture(new InterruptedException())))
                .isCompletedWithValue("CallTimeoutException");
    }

    @Test
    void aLateStageThatHasNotEndedIsCancelled() {
        assertThat(after(2000, () -> source)).isCompletedWithValue("CallTimeoutException");
        assertThat(source).isCancelled();
    }

    @Test
    void theStageHasWhatIsLeftOfTheTimeout() {
        CompletableFuture<String> result = after(1500, () -> source);

        ticker.advance(Duration.ofMillis(499));
        assertThat(result).isNotDone();
        ticker.advance(Duration.ofMillis(1));
        assertThat(result).isCompletedWithValue("CallTimeoutException");
    }
}
