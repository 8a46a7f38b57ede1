package dev.circuitbreaker.core.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.circuitbreaker.core.CallTimeoutException;
import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.ManualTicker;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** With one timeout for a service and for a tenant inside it, the outer call's is always the first to end. */
class NestedTimeoutsTest {
    private static final Duration TIMEOUT = Duration.ofSeconds(2);

    private final ManualTicker ticker = new ManualTicker();
    private final CircuitBreakerConfig config =
            CircuitBreakerConfig.builder().callTimeout(TIMEOUT).build();
    private final CircuitBreaker outer = CircuitBreaker.of("service", config, ticker);
    private final CircuitBreaker inner = CircuitBreaker.of("tenant", config, ticker);

    @Test
    void aHungFutureCountsAgainstBoth() {
        CompletableFuture<String> call = outer.executeAsync(() -> inner.executeAsync(CompletableFuture<String>::new));
        ticker.advance(TIMEOUT);
        assertThat(call).isCompletedExceptionally();
        assertThat(outer.snapshot().failures()).isOne();
        assertThat(inner.snapshot().failures()).isOne();
        assertThat(inner.snapshot().lastFailure()).hasValue(CallTimeoutException.class.getName());
    }

    @Test
    void aCallThatIsGivenUpAsItsOwnTimeEndsHasHung() {
        CompletableFuture<String> first = outer.executeAsync(CompletableFuture<String>::new);
        CompletableFuture<String> second = inner.executeAsync(CompletableFuture<String>::new);
        CompletableFuture<Boolean> givenUp = first.handle((value, timeout) -> second.cancel(true));
        ticker.advance(TIMEOUT);
        assertThat(givenUp).isCompletedWithValue(true);
        assertThat(inner.snapshot().failures()).isOne();
    }

    @Test
    void aCallThatIsGivenUpSoonerIsIgnored() {
        CompletableFuture<String> call = inner.executeAsync(CompletableFuture<String>::new);
        ticker.advance(TIMEOUT.minusNanos(1));
        call.cancel(true);
        assertThat(inner.snapshot().ignored()).isOne();
    }
}
