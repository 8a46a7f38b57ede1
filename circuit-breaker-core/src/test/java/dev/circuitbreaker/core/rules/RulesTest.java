package dev.circuitbreaker.core.rules;

import static dev.circuitbreaker.core.CircuitState.CLOSED;
import static dev.circuitbreaker.core.CircuitState.HALF_OPEN;
import static dev.circuitbreaker.core.CircuitState.OPEN;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.CircuitBreakerSnapshot;
import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.core.Outcome;
import dev.circuitbreaker.core.OutcomeClassifier;
import dev.circuitbreaker.core.Permit;
import dev.circuitbreaker.core.testing.Fixture;
import dev.circuitbreaker.core.testing.Rule;
import java.io.IOException;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class RulesTest extends Fixture {
    private static CircuitBreakerConfig.Builder rate() {
        return config().failureRateThreshold(50).minimumCalls(10);
    }

    @Test
    void aRateCatchesWhatARunMisses() {
        CircuitBreaker breaker = breaker(rate());
        for (int i = 0; i < 4; i++) {
            fail(breaker, 1);
            succeed(breaker, 1);
        }
        fail(breaker, 1);
        assertThat(breaker.snapshot().callsInWindow()).hasValue(9L);
        assertThat(breaker.snapshot().failureRate()).as("too few calls").isEmpty();
        succeed(breaker, 1);
        assertThat(breaker.getState()).as("a success reached the minimum").isEqualTo(OPEN);
        assertThat(breaker.snapshot().reason()).isEqualTo("5 of the last 10 calls failed (50%)");

        clock.seconds(30);
        succeed(breaker, 3 + 8);
        fail(breaker, 2);
        assertThat(breaker.snapshot().failureRate())
                .as("the window began empty")
                .hasValue(20.0);
    }

    @Test
    void aTimeWindowForgetsOldFailuresAndOldSuccesses() {
        CircuitBreaker breaker = breaker(rate().windowDuration(Duration.ofSeconds(10)));
        fail(breaker, 9);
        clock.seconds(10);
        succeed(breaker, 20);
        clock.seconds(9);
        fail(breaker, 10);
        assertThat(breaker.getState()).isEqualTo(CLOSED);
        clock.seconds(1);
        succeed(breaker, 1);
        assertThat(breaker.snapshot().reason()).isEqualTo("10 of the last 11 calls failed (91%)");
    }

    @Test
    void hungCallsOpenItWhileTheyRunAndCountOnce() {
        CircuitBreaker breaker = breaker(rate().slowCallThreshold(Duration.ofSeconds(2)));
        List<Permit> hung = acquire(breaker, 20);
        clock.seconds(2);
        assertThat(breaker.getState()).isEqualTo(CLOSED);
        clock.millis(500);
        assertThat(breaker.tryAcquire()).isNull();
        assertThat(breaker.snapshot().failures()).isEqualTo(20);
        assertThat(breaker.snapshot().reason()).endsWith("counting slow calls");
        assertThat(breaker.snapshot().lastFailure()).hasValue("slow call");

        hung.get(0).failure(new IOException());
        hung.get(1).ignore();
        hung.forEach(Permit::success);
        CircuitBreakerSnapshot seen = breaker.snapshot();
        assertThat(List.of(seen.successes(), seen.failures(), seen.ignored())).containsExactly(0L, 20L, 0L);
    }

    @Test
    void aReadNoticesEachSlowCallAtMostAQuarterLateAndNeverEarly() {
        CircuitBreaker breaker = breaker(config().failureThreshold(1000).slowCallThreshold(Duration.ofMillis(400)));
        for (int millis = 0; millis < 2000; millis += 10) {
            acquire(breaker, 1);
            long slow = Math.max(0, (millis - 400) / 10);
            long overdue = millis < 500 ? 0 : (millis - 500) / 10 + 1;
            assertThat(breaker.snapshot().failures()).isBetween(overdue, slow);
            clock.millis(10);
        }
    }

    @Test
    void aSlowCallsCallerStillGetsItsResult() {
        CircuitBreaker breaker = breaker(config().slowCallThreshold(Duration.ofSeconds(2)));
        for (long millis : List.of(2000L, 2001L)) {
            assertThat(breaker.execute(
                            () -> {
                                clock.millis(millis);
                                return "late";
                            },
                            e -> "fallback"))
                    .isEqualTo("late");
        }
        assertThat(List.of(breaker.snapshot().successes(), breaker.snapshot().failures()))
                .containsExactly(1L, 1L);
    }

    @ParameterizedTest
    @ValueSource(ints = {2, 45})
    void aSlowProbeReopensItEvenAfterLosingItsSlot(int thresholdSeconds) {
        CircuitBreaker breaker = halfOpen(breaker(config().slowCallThreshold(Duration.ofSeconds(thresholdSeconds))));
        Permit probe = breaker.tryAcquire();
        clock.seconds(thresholdSeconds);
        succeed(breaker, 1);
        assertThat(breaker.getState()).isEqualTo(HALF_OPEN);
        clock.millis(1);
        assertThat(breaker.tryAcquire()).isNull();
        probe.success();
        assertThat(List.of(breaker.snapshot().successes(), breaker.snapshot().failures()))
                .containsExactly(1L, 6L);

        clock.seconds(30);
        probe = breaker.tryAcquire();
        clock.seconds(thresholdSeconds + 1);
        probe.success();
        assertThat(breaker.snapshot().reason()).isEqualTo("a probe was too slow; it opened after: 5 failures in a row");
        assertThat(breaker.snapshot().failures()).isEqualTo(7);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    @Tag("slow")
    void countsStayWholeWhileTheWindowRollsUnderLoad(boolean byTime) throws Exception {
        var config = config().failureRateThreshold(100).minimumCalls(5000).slowCallThreshold(Duration.ofMillis(40));
        CircuitBreaker breaker =
                breaker(byTime ? config.windowDuration(Duration.ofSeconds(1)) : config.windowCalls(5000));

        // The clock stands still during fast calls, so each call's outcome is known in advance.
        ReadWriteLock time = new ReentrantReadWriteLock();
        together(4, () -> {
            for (int i = 0; i < 4000; i++) {
                Permit permit;
                time.readLock().lock();
                try {
                    permit = breaker.tryAcquire();
                    if (i % 4 == 1) {
                        permit.failure(new IOException());
                    } else if (i % 4 > 1) {
                        permit.success();
                    }
                } finally {
                    time.readLock().unlock();
                }
                if (i % 4 == 0) {
                    time.writeLock().lock();
                    try {
                        clock.millis(41);
                    } finally {
                        time.writeLock().unlock();
                    }
                    permit.success();
                }
                breaker.snapshot()
                        .failureRate()
                        .ifPresent(rate -> assertThat(rate).isBetween(0.0, 100.0));
            }
            return null;
        });
        assertThat(List.of(breaker.snapshot().successes(), breaker.snapshot().failures()))
                .containsExactly(8000L, 8000L);
    }

    @Test
    void failedRecoveriesDoubleTheWaitUpToTheCapAndClosingResetsIt() {
        CircuitBreaker breaker = open(breaker(config().maxOpenTimeout(Duration.ofSeconds(200))));
        assertThat(retryAfter(breaker)).hasSeconds(30);
        Set<Duration> waits = new HashSet<>();
        for (int i = 1; i < 1100; i++) {
            clock.seconds(200);
            fail(breaker, 1);
            long full = i == 1 ? 60 : i == 2 ? 120 : 200;
            assertThat(retryAfter(breaker)).isBetween(Duration.ofMillis(full * 800), Duration.ofSeconds(full));
            waits.add(retryAfter(breaker));
        }
        assertThat(waits).hasSizeGreaterThan(100);
        clock.seconds(200);
        succeed(breaker, 3);
        assertThat(retryAfter(open(breaker))).hasSeconds(30);
    }

    @ParameterizedTest
    @CsvSource({"90,,90", "5,,30", "-5,,30", "9223372036854775807,,600", "900,45,45", "900,3600,900"})
    void aFailureMayAskForALongerWait(long asked, Long cap, long expected) {
        var config = config().failureThreshold(2).recordExceptions(IOException.class);
        CircuitBreaker breaker = factory(cap == null ? config : config.maxOpenTimeout(Duration.ofSeconds(cap)))
                .classifier(new OutcomeClassifier() {
                    @Override
                    public Outcome ofException(Throwable thrown) {
                        return Outcome.failure(Duration.ofSeconds(asked));
                    }
                })
                .build()
                .create("shop");
        callThrowing(breaker, new IOException());
        assertThat(breaker.getState()).isEqualTo(CLOSED);
        callThrowing(breaker, new IOException());
        assertThat(retryAfter(breaker)).hasSeconds(expected);
        clock.seconds(expected);
        callThrowing(breaker, new IOException());
        assertThat(retryAfter(breaker)).hasSeconds(expected);
    }

    @Test
    void aResultCanBeAFailureAndStillReachItsCaller() {
        CircuitBreaker breaker =
                breaker(config().failureThreshold(2).recordResult(result -> ((Integer) result) >= 500));
        assertThat(breaker.execute(() -> 200)).isEqualTo(200);
        breaker.run(() -> {});
        assertThat(breaker.execute(() -> "the predicate throws")).isNotNull();
        assertThat(Stream.generate(() -> breaker.execute(() -> 503, e -> 0)).limit(3))
                .containsExactly(503, 503, 0);
        CircuitBreakerSnapshot seen = breaker.snapshot();
        assertThat(List.of(seen.successes(), seen.failures(), seen.ignored())).containsExactly(2L, 2L, 1L);
    }

    @Test
    void theLastRuleAndWindowSetWin() {
        CircuitBreakerConfig config = rate().windowDuration(Duration.ofSeconds(1))
                .windowCalls(15)
                .failureThreshold(2)
                .build();
        assertThat(config.failureRateThreshold()).isEmpty();
        assertThat(config.windowDuration()).isEmpty();
        assertThat(config().windowCalls(15).build().minimumCalls()).isEqualTo(15);
        assertThat(config().windowCalls(15)
                        .windowDuration(Duration.ofSeconds(1))
                        .build()
                        .minimumCalls())
                .isEqualTo(20);
        assertThat(rate().build().toMap())
                .containsKeys("failure-rate-threshold", "window-calls", "minimum-calls")
                .doesNotContainKeys("failure-threshold", "window-duration");
    }

    @Test
    void settingsThatDisagreeNameEachOther() {
        assertThatIllegalArgumentException()
                .isThrownBy(rate().windowCalls(9)::build)
                .withMessage("minimum-calls must be at most window-calls (9), but was 10");
        assertThatIllegalArgumentException()
                .isThrownBy(config().maxOpenTimeout(Duration.ofSeconds(29))::build)
                .withMessage("max-open-timeout must be at least open-timeout (30s), but was 29s");
        for (double bad : List.of(0.0, 100.1, Double.NaN)) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> config().failureRateThreshold(bad))
                    .withMessageContaining("above 0 and at most 100");
        }
        for (int bad : List.of(0, 100_001)) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> config().windowCalls(bad))
                    .withMessageContaining("1 to 100000");
        }
        assertThat(rate().windowCalls(10)
                        .windowCalls(100_000)
                        .minimumCalls(100_000)
                        .maxOpenTimeout(Duration.ofSeconds(30))
                        .build()
                        .maxOpenTimeout())
                .isPresent();
    }

    @Test
    void aReadAgesATimeWindow() {
        CircuitBreaker breaker = breaker(config().failureRateThreshold(50).windowDuration(Duration.ofSeconds(10)));
        succeed(breaker, 3);
        clock.seconds(11);
        assertThat(breaker.snapshot().callsInWindow()).contains(0L);
    }

    @Test
    void aSuccessThatCompletesATimeWindowsMinimumCanOpenIt() {
        CircuitBreaker breaker = breaker(config().failureRateThreshold(50)
                .windowDuration(Duration.ofSeconds(10))
                .minimumCalls(2));
        fail(breaker, 1);
        succeed(breaker, 1);
        assertThat(breaker.getState()).isEqualTo(CircuitState.OPEN);
    }

    @ParameterizedTest
    @EnumSource(Rule.class)
    void aFewHungCallsAmongManyGoodOnesAreNoRunOfFailures(Rule rule) {
        CircuitBreaker breaker = breaker(rule.config().toBuilder().slowCallThreshold(Duration.ofSeconds(2)));
        for (int i = 0; i < 500; i++) {
            succeed(breaker, 19);
            acquire(breaker, 1);
            clock.millis(10);
        }
        assertThat(changes).isEmpty();
        assertThat(breaker.snapshot().failures()).isBetween(250L, 300L);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aTimeWindowOpensWhenItsSuccessesExpireWhetherOrNotItIsRead(boolean read) {
        CircuitBreaker breaker = breaker(config().failureRateThreshold(50)
                .windowDuration(Duration.ofSeconds(10))
                .minimumCalls(5));
        succeed(breaker, 100);
        clock.seconds(5);
        fail(breaker, 19);
        clock.millis(5600);
        if (read) {
            assertThat(breaker.snapshot().callsInWindow()).contains(19L);
        }
        succeed(breaker, 1);
        assertThat(breaker.getState()).isEqualTo(CircuitState.OPEN);
    }
}
