package dev.circuitbreaker.core;

import static dev.circuitbreaker.core.CircuitState.CLOSED;
import static dev.circuitbreaker.core.CircuitState.HALF_OPEN;
import static dev.circuitbreaker.core.CircuitState.OPEN;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ReadingsTest {
    private final ManualTicker ticker = new ManualTicker();
    private final CircuitBreakerConfig config = CircuitBreakerConfig.builder()
            .failureRateThreshold(90)
            .minimumCalls(4)
            .maxConcurrentCalls(3)
            .maxKeys(2)
            .slowCallThreshold(Duration.ofSeconds(1))
            .build();
    private final CircuitBreakerRegistry registry = new CircuitBreakerRegistry(
            CircuitBreakerFactory.builder().defaults(config).ticker(ticker).build());
    private final CircuitBreaker breaker = registry.get("shop");
    private final Readings readings = new Readings(breaker);

    @Test
    void eachFigureIsThatOfThePresentMoment() {
        IntStream.range(0, 3).forEach(i -> breaker.acquire().success());
        IntStream.range(0, 2).forEach(i -> breaker.acquire().ignore());
        breaker.acquire();
        assertThat(readings.snapshot().failureRate()).isEmpty();
        assertThat(readings.snapshot().limit()).hasValue(3);
        assertThat(readings.snapshot().running()).hasValue(1);
        assertThat(readings.snapshot().forced()).isFalse();

        ticker.advance(Duration.ofSeconds(2));
        assertThat(readings.snapshot().failures()).isOne();
        assertThat(readings.snapshot().failureRate()).hasValue(25.0);

        breaker.holdOpen(Duration.ofSeconds(5), "planned");
        IntStream.range(0, 4).forEach(i -> breaker.run(() -> {}, () -> {}));
        breaker.tryAcquire();
        assertThat(readings.snapshot().forced()).isTrue();
        CircuitBreakerSnapshot seen = readings.snapshot();
        assertThat(List.of(seen.successes(), seen.failures(), seen.ignored(), seen.rejected(), seen.fallbacks()))
                .containsExactly(3L, 1L, 2L, 5L, 4L);
        ticker.advance(Duration.ofSeconds(5));
        assertThat(readings.snapshot().transitionsTo(HALF_OPEN)).isOne();
        assertThat(readings.snapshot().transitionsTo(CLOSED)).isZero();
    }

    @Test
    void theHistoryKeepsCommandsAsTheyWereGiven() {
        Command hold = new Command(OPEN, Duration.ofSeconds(5), "forced closed", "ann: ops");
        Command close = new Command(CLOSED, null, null, null);
        breaker.apply(hold);
        ticker.advance(Duration.ofSeconds(5));
        assertThat(breaker.getState()).isEqualTo(HALF_OPEN);
        breaker.apply(close);
        assertThat(Readings.commandsIn(breaker.snapshot())).containsExactly(close, hold);
    }

    @Test
    void keysAreCountedByState() {
        assertThat(readings.hasKeys()).isFalse();
        assertThat(readings.keysByState().get(CLOSED)).isZero();
        Integration.forKey(breaker, "a").forceOpen();
        registry.get("shop", "b");
        registry.get("shop", "c");
        assertThat(readings.hasKeys()).isTrue();
        assertThat(Stream.of(CLOSED, OPEN, HALF_OPEN).map(readings.keysByState()::get))
                .containsExactly(1, 1, 0);
        assertThat(readings.keysNotClosed(5)).map(Map.Entry::getKey).containsExactly("a");
        registry.get("shop", "c").forceOpen();
        assertThat(readings.keysNotClosed(1)).map(Map.Entry::getKey).containsExactly("a");
        assertThat(readings.evictedKeys()).isOne();
    }

    @Test
    void followersHearOfNewSettingsAndOfTheFirstKeyEvenIfOneThrows() {
        List<Boolean> heard = new ArrayList<>();
        readings.onChange(() -> {
            throw new IllegalStateException("broken");
        });
        readings.onChange(() -> heard.add(readings.hasKeys()));
        breaker.reconfigure(CircuitBreakerConfig.defaults());
        registry.get("shop", "a");
        registry.get("shop", "b");
        Integration.renewAll(registry);
        registry.get("shop", "a");
        assertThat(heard).containsExactly(false, true, false, true);
    }
}
