package dev.circuitbreaker.core.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerConfig;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The adaptive preset on the real clock, with a thread for each call. It prints what it sees. */
@Tag("thorough")
class RealThreadsTest {
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final AtomicInteger running = new AtomicInteger();
    private CircuitBreaker breaker = timed(2);

    private static CircuitBreaker timed(int seconds) {
        return CircuitBreaker.of(
                "shop",
                CircuitBreakerConfig.builder()
                        .adaptive()
                        .callTimeout(Duration.ofSeconds(seconds))
                        .build());
    }

    @AfterEach
    void stop() {
        threads.shutdownNow();
    }

    /** Sends calls at an even pace, and returns the percentage that was refused. */
    private double send(int perSecond, int seconds, CircuitBreaker.Action<Exception> call) throws InterruptedException {
        long before = breaker.snapshot().rejected();
        long start = System.nanoTime();
        for (int i = 1; i <= perSecond * seconds; i++) {
            threads.execute(() -> breaker.run(() -> counted(call), failure -> {}));
            TimeUnit.NANOSECONDS.sleep(start + i * 1_000_000_000L / perSecond - System.nanoTime());
        }
        double refused = 100.0 * (breaker.snapshot().rejected() - before) / (perSecond * seconds);
        System.out.println(
                perSecond + " a second for " + seconds + " s: " + refused + "% refused, " + running + " running");
        return refused;
    }

    private void counted(CircuitBreaker.Action<Exception> call) {
        running.incrementAndGet();
        try {
            call.run();
        } catch (Exception failure) {
            throw new IllegalStateException(failure);
        } finally {
            running.decrementAndGet();
        }
    }

    private static CircuitBreaker.Action<Exception> taking(long millis) {
        return () -> Thread.sleep(millis);
    }

    @Test
    void aHangUnderATightTimeoutIsSoonOver() throws InterruptedException {
        send(20, 4, taking(1200));
        send(20, 4, taking(60_000));
        send(20, 8, taking(1200));
        assertThat(send(20, 6, taking(1200))).isZero();
    }

    @ParameterizedTest
    @ValueSource(ints = {2, 5})
    void aReportThatStartsIsNeverRefused(int timeout) throws InterruptedException {
        breaker = timed(timeout);
        send(5, 5, taking(20));
        assertThat(send(40, 8, taking(1200))).isZero();
    }

    @Test
    void whenNearlyAllCallsFailSlowlyFewThreadsWait() throws InterruptedException {
        breaker = CircuitBreaker.of("shop", CircuitBreakerConfig.adaptive());
        AtomicInteger calls = new AtomicInteger();
        CircuitBreaker.Action<Exception> sick = () -> {
            boolean fails = calls.incrementAndGet() % 10 != 0;
            Thread.sleep(fails ? 2000 : 20);
            if (fails) {
                throw new IOException("broken");
            }
        };
        send(200, 2, taking(20));
        send(200, 8, sick);
        assertThat(send(200, 5, sick)).isGreaterThan(80);
        assertThat(running.get()).isLessThan(50);
    }
}
