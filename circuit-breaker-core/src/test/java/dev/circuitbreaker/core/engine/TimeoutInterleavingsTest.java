package dev.circuitbreaker.core.engine;

import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.CircuitBreakerSnapshot;
import dev.circuitbreaker.core.ManualTicker;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.jetbrains.lincheck.Lincheck;
import org.junit.jupiter.api.Test;

/** The timer against the end of a call, in each interleaving that Lincheck tries. */
class TimeoutInterleavingsTest extends ModelChecking {
    static final Duration LIMIT = Duration.ofSeconds(1);
    static final CircuitBreakerConfig CONFIG = CircuitBreakerConfig.builder()
            .callTimeout(LIMIT)
            .maxConcurrentCalls(2)
            .build();

    @Test
    void anInterruptNeverReachesTheThreadsNextTask() {
        Lincheck.runConcurrentTest(effort(40, 1000), () -> {
            ManualTicker ticker = new ManualTicker();
            CircuitBreaker breaker = CircuitBreaker.of("shop", CONFIG, ticker);
            Thread timer = new Thread(() -> ticker.advance(LIMIT));
            Call call = Gate.of(breaker).enter(Call.Style.BLOCKING);
            assertDoesNotThrow(() -> call.run(() -> {
                timer.start();
                return "value";
            }));
            awaitEnd(timer);
            // Reported last, so that nothing but the end of the call can keep the interrupt away.
            call.end(Ending.Known.SUCCEEDED);
            assertCountedOnce(breaker);
        });
    }

    @Test
    void anAlarmForOneCallNeverEndsTheNext() {
        Lincheck.runConcurrentTest(effort(100, 1000), () -> {
            ManualTicker ticker = new ManualTicker();
            CircuitBreaker breaker = CircuitBreaker.of("shop", CONFIG, ticker);
            CircuitBreaker patient = CircuitBreaker.of(
                    "bank",
                    CONFIG.toBuilder().callTimeout(LIMIT.multipliedBy(2)).build(),
                    ticker);
            Thread timer = new Thread(() -> ticker.advance(LIMIT));

            breaker.run(timer::start);
            patient.run(() -> awaitEnd(timer));

            assertCountedOnce(breaker);
            assertEquals(1, patient.snapshot().successes());
        });
    }

    @Test
    void aFutureHasOneEnding() {
        Lincheck.runConcurrentTest(effort(30, 700), () -> {
            ManualTicker ticker = new ManualTicker();
            CircuitBreaker breaker = CircuitBreaker.of("shop", CONFIG, ticker);
            CompletableFuture<String> source = new CompletableFuture<>();
            AtomicInteger fallbacks = new AtomicInteger();
            CompletableFuture<String> result = breaker.executeAsync(() -> source, cause -> {
                fallbacks.incrementAndGet();
                return CompletableFuture.completedFuture("fallback");
            });
            Thread timer = new Thread(() -> ticker.advance(LIMIT));
            timer.start();
            source.complete("value");
            awaitEnd(timer);
            assertCountedOnce(breaker);
            assertEquals(fallbacks.get() == 0 ? "value" : "fallback", result.getNow("none"));
            assertTrue(fallbacks.get() <= breaker.snapshot().failures());
        });
    }

    /** This is the next task: it lasts until the timer has done all that it will. */
    private static void awaitEnd(Thread timer) {
        try {
            timer.join();
        } catch (InterruptedException leaked) {
            throw new AssertionError(leaked);
        }
        assertFalse(Thread.interrupted());
    }

    private static void assertCountedOnce(CircuitBreaker breaker) {
        CircuitBreakerSnapshot totals = breaker.snapshot();
        assertEquals(1, totals.successes() + totals.failures() + totals.ignored());
        assertEquals(Optional.of(0), totals.running());
    }
}
