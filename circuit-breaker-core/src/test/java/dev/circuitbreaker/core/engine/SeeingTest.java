package dev.circuitbreaker.core.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.CircuitBreakerException;
import dev.circuitbreaker.core.CircuitBreakerRegistry;
import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.core.ManualTicker;
import dev.circuitbreaker.core.Outcome;
import dev.circuitbreaker.core.testing.CapturedLog;
import dev.circuitbreaker.core.testing.Fixture;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** What the log and an observer are told, and what tests need. */
class SeeingTest extends Fixture {
    final List<String> marks = new ArrayList<>();
    final ManualTicker ticker = new ManualTicker();
    String trace = "request";

    final Host observer = new Host() {
        @Override
        public Object currentTrace() {
            return trace;
        }

        @Override
        public void mark(Object trace, String name, Throwable thrown, Cause cause, boolean fallback) {
            marks.add(trace + " " + name + " " + thrown.getClass().getSimpleName() + " " + cause + " " + fallback);
            throw new IllegalStateException("does not reach the caller");
        }
    };

    @AfterEach
    void stopObserving() {
        Host.install(Host.NONE);
    }

    CircuitBreaker observed(CircuitBreakerConfig.Builder config) {
        Host.install(observer);
        return factory(config).ticker(ticker).build().create("shop");
    }

    @Test
    void onlyRefusalsTimeoutsAndFallbacksMarkTheTrace() {
        CircuitBreaker breaker = observed(config().callTimeout(Duration.ofSeconds(1)));
        succeed(breaker, 1);
        callThrowing(breaker, new IOException());
        breaker.execute(throwing(new IllegalStateException()), cause -> "fallback");
        breaker.execute(throwing(new CircuitBreakerException("inner")), cause -> "fallback");
        breaker.run(() -> ticker.advance(Duration.ofSeconds(1)));
        breaker.forceOpen();
        assertThatThrownBy(() -> succeed(breaker, 1)).isInstanceOf(CircuitBreakerException.class);
        trace = null;
        breaker.run(() -> {}, () -> {});
        assertThat(marks)
                .containsExactly(
                        "request shop IllegalStateException FAILED true",
                        "request shop CircuitBreakerException REFUSED_INSIDE true",
                        "request shop CallTimeoutException TIMED_OUT false",
                        "request shop CircuitBreakerException REFUSED false");
    }

    @Test
    void aFutureMarksTheTraceThatStartedIt() {
        CompletableFuture<String> result =
                observed(config().callTimeout(Duration.ofSeconds(1))).executeAsync(CompletableFuture::new);
        trace = "another";
        ticker.advance(Duration.ofSeconds(1));
        assertThat(result).isCompletedExceptionally();
        assertThat(marks).containsExactly("request shop CallTimeoutException TIMED_OUT false");
    }

    @Test
    void anOperationHearsHowEachCallCounted() {
        List<Object> heard = new ArrayList<>();
        CircuitBreaker breaker =
                breaker(config().recordExceptions(IOException.class).recordResult("bad"::equals));
        for (CircuitBreaker.Call<String, ?> body : List.<CircuitBreaker.Call<String, ?>>of(
                () -> "bad",
                () -> "good",
                throwing(new IllegalStateException()),
                throwing(new IllegalStateException(new InterruptedException())))) {
            BlockingCall.run(Gate.of(breaker), new Operation<String>() {
                @Override
                public String call() throws Throwable {
                    return body.call();
                }

                @Override
                public Body<String> fallbackFor(Throwable thrown, Cause cause) {
                    heard.add(cause);
                    return () -> "fallback";
                }

                @Override
                public void judged(Outcome outcome) {
                    heard.add(outcome);
                }
            });
        }
        assertThat(heard).containsExactly(Outcome.FAILURE, Outcome.SUCCESS, Cause.ANSWERED, Cause.IGNORED);
    }

    @Test
    void whatAFallbackAnswersIsAWarningOnceAMinute() {
        CircuitBreaker breaker = breaker(config());
        try (CapturedLog log = new CapturedLog()) {
            for (int seconds : new int[] {0, 59, 1}) {
                clock.seconds(seconds);
                breaker.execute(throwing(new IllegalStateException()), cause -> "fallback");
            }
            String line = " Circuit breaker 'shop' used a fallback for java.lang.IllegalStateException";
            String warning = "WARNING" + line + ". For a minute, any more are logged at DEBUG";
            assertThat(log.lines).containsExactly(warning, "FINE" + line, warning);
        }
    }

    @Test
    void keysThatOpenAndCloseAreLoggedTenAMinuteWithACountOfTheRest() {
        CircuitBreakerRegistry registry =
                new CircuitBreakerRegistry(factory(config()).build());
        try (CapturedLog log = new CapturedLog()) {
            IntStream.range(0, 25).forEach(i -> open(registry.get("shop", "key-" + i)));
            clock.seconds(60);
            fail(registry.get("shop", "key-1"), 1);
            succeed(registry.get("shop", "key-0"), 3);
            assertThat(log.lines)
                    .filteredOn(line -> line.startsWith("WARNING"))
                    .hasSize(10)
                    .allMatch(line -> line.contains("CLOSED -> OPEN"));
            assertThat(log.lines)
                    .filteredOn(line -> line.startsWith("INFO"))
                    .singleElement()
                    .asString()
                    .contains("key 'key-0' HALF_OPEN -> CLOSED", "(15 more changes");
        }
    }

    @Test
    void someProbesMayFail() {
        CircuitBreaker breaker = halfOpen(breaker(config().successThreshold(2).halfOpenFailureRate(60)));
        fail(breaker, 2);
        succeed(breaker, 1);
        fail(breaker, 1);
        assertThat(breaker.snapshot().reason()).startsWith("3 probes failed");
        clock.seconds(30);
        fail(breaker, 2);
        succeed(breaker, 2);
        assertThat(breaker.getState()).isEqualTo(CircuitState.CLOSED);
        assertThat(breaker.getConfig().toMap()).containsEntry("half-open-failure-rate", 60.0);
        for (double percent : new double[] {0, 100, Double.NaN}) {
            assertThatThrownBy(() -> config().halfOpenFailureRate(percent)).hasMessageContaining("below 100");
        }
    }

    @Test
    void troubleIsDatedToItsStart() {
        CircuitBreaker breaker = breaker(config());
        assertThat(breaker.snapshot().notClosedSince()).isEmpty();
        Instant began = open(breaker).snapshot().since();
        clock.seconds(30);
        fail(breaker, 1);
        breaker.forceOpen();
        assertThat(breaker.snapshot().notClosedSince()).hasValue(began);
        breaker.forceClose();
        assertThat(breaker.snapshot().notClosedSince()).isEmpty();
    }

    @Test
    void aManualTickerHasNoJitter() {
        CircuitBreaker breaker = open(observed(config().maxOpenTimeout(Duration.ofHours(1))));
        ticker.advance(Duration.ofSeconds(30));
        fail(breaker, 1);
        assertThat(retryAfter(breaker)).isEqualTo(Duration.ofSeconds(60));
    }

    @Test
    void aRenewedBreakerKeepsNothing() {
        CircuitBreakerRegistry registry =
                new CircuitBreakerRegistry(factory(config()).build());
        CircuitBreaker held = registry.get("shop");
        open(registry.get("shop", "key"));
        held.reconfigure(CircuitBreakerConfig.adaptive());
        held.forceOpen();
        Service.renew(held);
        assertThat(registry.get("shop")).isSameAs(held);
        assertThat(registry.getKeys("shop")).isEmpty();
        assertThat(held.getConfig()).isEqualTo(CircuitBreakerConfig.defaults());
        assertThat(held.getState()).isEqualTo(CircuitState.CLOSED);
        assertThat(held.snapshot().failures()).isZero();
        assertThat(held.snapshot().history()).isEmpty();
    }
}
