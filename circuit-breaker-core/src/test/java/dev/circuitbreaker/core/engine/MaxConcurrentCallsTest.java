package dev.circuitbreaker.core.engine;

import static dev.circuitbreaker.core.CircuitState.CLOSED;
import static dev.circuitbreaker.core.CircuitState.HALF_OPEN;
import static dev.circuitbreaker.core.CircuitState.OPEN;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.CircuitBreakerException.Kind;
import dev.circuitbreaker.core.CircuitBreakerRegistry;
import dev.circuitbreaker.core.CircuitBreakerSnapshot;
import dev.circuitbreaker.core.Permit;
import dev.circuitbreaker.core.Permits;
import dev.circuitbreaker.core.testing.Fixture;
import dev.circuitbreaker.core.testing.Rule;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class MaxConcurrentCallsTest extends Fixture {
    private static CircuitBreakerConfig.Builder limit(int calls) {
        return config().maxConcurrentCalls(calls);
    }

    @Test
    void itIsOffUntilItIsSet() {
        CircuitBreaker breaker = breaker(config());
        acquire(breaker, 1000);
        assertNoLimit(breaker);
        assertThat(breaker.getConfig().maxConcurrentCalls()).isEmpty();
        assertThat(limit(1).build().toBuilder().build().maxConcurrentCalls()).hasValue(1);
        assertThatIllegalArgumentException().isThrownBy(() -> limit(0)).withMessageContaining("max-concurrent-calls");
    }

    @ParameterizedTest
    @EnumSource
    void oneMoreIsRefusedInEveryCallStyle(Rule rule) {
        CircuitBreaker breaker = breaker(rule.limitedTo(2));
        succeed(breaker, 10);
        assertSlots(breaker, 0, 2);
        List<Permit> running = acquire(breaker, 2);
        assertSlots(breaker, 2, 2);

        assertThat(breaker.canExecute()).isFalse();
        assertRefuses(breaker, Kind.LIMIT, CLOSED);
        assertThat(breaker.tryAcquire()).isNull();
        assertThat(breaker.refusal().getRetryAfter()).isEmpty();
        assertThat(breaker.refusal())
                .hasMessage("Circuit breaker 'shop' is at its limit of concurrent calls and made no call");
        assertThat(breaker.execute(() -> "made", () -> "fallback")).isEqualTo("fallback");
        assertThat(breaker.executeAsync(CompletableFuture::new, () -> CompletableFuture.completedFuture("fallback")))
                .isCompletedWithValue("fallback");

        CircuitBreakerSnapshot seen = breaker.snapshot();
        assertThat(List.of(seen.rejected(), seen.fallbacks(), seen.failures(), seen.ignored(), seen.wouldReject()))
                .containsExactly(4L, 2L, 0L, 0L, 0L);
        assertThat(seen.retryAfter()).isEmpty();
        running.get(0).success();
        assertSlots(breaker, 1, 2);
        assertThat(breaker.canExecute()).isTrue();
        assertThat(breaker.execute(() -> "made")).isEqualTo("made");
    }

    @ParameterizedTest
    @EnumSource
    void refusalsFeedNoRule(Rule rule) {
        CircuitBreaker breaker = breaker(rule.limitedTo(3));
        for (int i = 0; i < 500; i++) {
            succeedIn(breaker, 10);
        }
        acquire(breaker, 3);
        var window = breaker.snapshot().callsInWindow();
        for (int i = 0; i < 900; i++) {
            clock.millis(10);
            assertThat(breaker.tryAcquire()).isNull();
        }
        assertThat(changes).isEmpty();
        assertThat(breaker.snapshot().callsInWindow()).isEqualTo(window);
        assertThat(breaker.snapshot().rejected()).isEqualTo(900);
    }

    @Test
    void aRefusalDoesNotEndARunOfFailures() {
        CircuitBreaker breaker = breaker(limit(1).failureThreshold(2));
        fail(breaker, 1);
        Permit last = breaker.acquire();
        assertThat(breaker.tryAcquire()).isNull();
        last.failure(new IOException());
        assertRefuses(breaker, Kind.OPEN, OPEN);
        assertSlots(breaker, 0, 1);
    }

    @Test
    void aStampedeGetsExactlyTheSlots() throws Exception {
        CircuitBreaker breaker = breaker(limit(5));
        assertThat(together(32, breaker::tryAcquire))
                .filteredOn(Objects::nonNull)
                .hasSize(5);
        assertThat(breaker.snapshot().rejected()).isEqualTo(27);
    }

    @Test
    void aCallKeepsItsSlotThroughEveryPhase() {
        CircuitBreaker breaker = breaker(limit(2).halfOpenMaxAttempts(2).successThreshold(1));
        Permit old = breaker.acquire();
        assertSlots(open(breaker), 1, 2);
        clock.seconds(30);
        Permit probe = breaker.acquire();
        assertRefuses(breaker, Kind.LIMIT, HALF_OPEN);
        clock.seconds(3600);
        assertThat(breaker.canExecute()).as("a silent probe is still in flight").isFalse();
        probe.success();
        assertThat(breaker.getState()).isEqualTo(CLOSED);
        breaker.forceOpen();
        breaker.forceClose();
        assertSlots(breaker, 1, 2);
        old.success();
        assertSlots(breaker, 0, 2);
    }

    @Test
    void aCallThatEitherCountRefusesTakesNoSlotOfTheOther() {
        CircuitBreaker breaker = breaker(limit(2).halfOpenMaxAttempts(1));
        Permit old = breaker.acquire();
        halfOpen(breaker).reconfigure(limit(1).halfOpenMaxAttempts(1).build());
        assertRefuses(breaker, Kind.LIMIT, HALF_OPEN);
        old.ignore();
        breaker.acquire();
        breaker.reconfigure(limit(2).halfOpenMaxAttempts(1).build());
        assertRefuses(breaker, Kind.PROBING, HALF_OPEN);
        assertSlots(breaker, 1, 2);
    }

    @Test
    void aSlowCallIsCountedAndKeepsItsSlot() {
        CircuitBreaker breaker = breaker(limit(1).slowCallThreshold(Duration.ofSeconds(1)));
        Permit slow = breaker.acquire();
        clock.seconds(2);
        assertSlots(breaker, 1, 1);
        assertThat(breaker.snapshot().failures()).isOne();
        slow.success();
        assertSlots(breaker, 0, 1);
        assertThat(breaker.snapshot().successes()).isZero();
    }

    @Test
    void theLatestRefusalIsToldWithItsOwnState() {
        CircuitBreaker breaker = breaker(limit(1));
        Permit running = breaker.acquire();
        assertThat(breaker.tryAcquire()).isNull();
        breaker.holdOpen(Duration.ofSeconds(1), "restart");
        clock.seconds(1);
        assertThat(breaker.tryAcquire()).isNull();
        running.ignore();
        assertThat(breaker.refusal().getState()).isEqualTo(HALF_OPEN);
    }

    @ParameterizedTest
    @EnumSource
    void nestedCallsShareASlot(Rule rule) {
        CircuitBreaker breaker = breaker(rule.limitedTo(1));
        CircuitBreaker other = breaker(rule.limitedTo(1));
        other.acquire();
        breaker.run(() -> breaker.run(() -> breaker.run(() -> {
            assertSlots(breaker, 1, 1);
            assertThat(breaker.canExecute()).isTrue();
            assertThat(CompletableFuture.supplyAsync(breaker::tryAcquire).join())
                    .isNull();
            assertRefuses(other, Kind.LIMIT, CLOSED);
        })));
        assertSlots(breaker, 0, 1);
        assertThat(breaker.snapshot().successes()).isOne();
    }

    @Test
    void aProbeSharesBothItsSlots() {
        CircuitBreaker breaker =
                halfOpen(breaker(limit(1).halfOpenMaxAttempts(1).successThreshold(1)));
        assertThat(breaker.execute(() -> breaker.execute(() -> "inner"))).isEqualTo("inner");
        assertThat(breaker.getState()).isEqualTo(CLOSED);
    }

    @Test
    void aStreamSharesItsSlotUntilItEnds() throws Throwable {
        CircuitBreaker breaker = breaker(limit(1));
        Permit stream = breaker.acquire();
        stream.responded();
        assertThat(Permits.callOf(stream).runUntimed(() -> breaker.execute(() -> "inner")))
                .isEqualTo("inner");
        Permits.callOf(stream).runUntimed(() -> {
            stream.success();
            breaker.acquire();
            assertRefuses(breaker, Kind.LIMIT, CLOSED);
            return null;
        });
    }

    @Test
    void observeModeCountsWhatEnforcingWouldRefuse() {
        CircuitBreaker breaker = breaker(limit(2).mode(CircuitBreakerConfig.Mode.OBSERVE));
        List<Permit> calls = acquire(breaker, 5);
        assertThat(breaker.canExecute()).isTrue();
        calls.subList(2, 5).forEach(Permit::success);
        assertSlots(breaker, 2, 2);
        assertThat(breaker.snapshot().wouldReject()).isEqualTo(3);
        assertThat(breaker.snapshot().rejected()).isZero();
        breaker.reconfigure(limit(2).build());
        assertRefuses(breaker, Kind.LIMIT, CLOSED);
        calls.forEach(Permit::success);
        assertSlots(breaker, 0, 2);
    }

    @Test
    void aHoldClosedRefusesNothingButItsCallsCountAfterIt() {
        CircuitBreaker breaker = breaker(limit(2));
        breaker.holdClosed(Duration.ofSeconds(10), "sale");
        List<Permit> calls = acquire(breaker, 5);
        assertThat(breaker.canExecute()).isTrue();
        assertSlots(breaker, 5, 2);
        assertThat(breaker.snapshot().wouldReject()).isZero();
        clock.seconds(10);
        calls.subList(0, 3).forEach(Permit::success);
        assertRefuses(breaker, Kind.LIMIT, CLOSED);
        calls.get(3).success();
        assertThat(breaker.canExecute()).isTrue();
    }

    @Test
    void itCanBeSetChangedAndRemovedLive() {
        CircuitBreaker breaker = breaker(config());
        succeed(breaker, 1);
        breaker.run(() -> breaker.reconfigure(limit(3).build()));
        succeed(breaker, 2);
        assertSlots(breaker, 0, 3);
        List<Permit> calls = acquire(breaker, 3);
        assertThat(breaker.execute(() -> "made", () -> "refused")).isEqualTo("refused");

        breaker.reconfigure(limit(1).build());
        calls.get(0).success();
        assertSlots(breaker, 2, 1);
        assertRefuses(breaker, Kind.LIMIT, CLOSED);

        breaker.reconfigure(config().build());
        succeed(breaker, 1);
        assertNoLimit(breaker);

        calls.get(1).success();

        breaker.reconfigure(limit(2).build());
        assertSlots(breaker, 1, 2);
    }

    @Test
    void eachKeyHasItsOwnLimit() {
        var registry = new CircuitBreakerRegistry(factory(limit(1)).build());
        registry.get("shop").acquire();
        registry.get("shop", "a").run(() -> {
            registry.get("shop", "b").acquire();
            assertRefuses(registry.get("shop", "b"), Kind.LIMIT, CLOSED);
        });
        assertSlots(registry.get("shop", "a"), 0, 1);
        assertSlots(registry.get("shop", "b"), 1, 1);
        assertThat(registry.get("shop", "b").refusal().getKey()).hasValue("b");
        assertThat(registry.get("shop").snapshot().rejected()).isOne();
    }

    @Test
    void aKeyIsNotDroppedWhileItHasACallInFlight() {
        var registry = new CircuitBreakerRegistry(factory(limit(1).maxKeys(2)).build());
        Permit running = registry.get("shop", "busy").acquire();
        for (int i = 0; i < 10; i++) {
            succeed(registry.get("shop", "passing" + i), 1);
        }
        assertRefuses(registry.get("shop", "busy"), Kind.LIMIT, CLOSED);
        running.success();
        for (int i = 0; i < 3; i++) {
            succeed(registry.get("shop", "later" + i), 1);
        }
        assertThat(registry.getKeys("shop")).containsOnlyKeys("later1", "later2");
    }
}
