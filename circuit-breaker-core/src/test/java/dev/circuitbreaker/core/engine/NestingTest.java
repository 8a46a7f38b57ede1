package dev.circuitbreaker.core.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.core.Permit;
import dev.circuitbreaker.core.Permits;
import dev.circuitbreaker.core.testing.Fixture;
import dev.circuitbreaker.core.testing.Rule;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class NestingTest extends Fixture {
    @Test
    void aLoanSharesItsSlotWithItsThreadUntilAnyThreadReportsIt() throws Exception {
        CircuitBreaker breaker = breaker(config().maxConcurrentCalls(1));
        Call outer = Gate.of(breaker).enter(Call.Style.LOAN);
        outer.lent();
        succeed(breaker, 2);
        assertThat(together(1, breaker::canExecute)).containsExactly(false);

        CompletableFuture.runAsync(() -> outer.end(Ending.Known.SUCCEEDED)).join();
        breaker.acquire();
        assertThat(breaker.canExecute()).isFalse();
    }

    @ParameterizedTest
    @EnumSource
    void nestedCallsCloseIt(Rule rule) {
        CircuitBreaker breaker = open(breaker(rule.config().toBuilder()));
        clock.seconds(300);
        for (int i = 0; i < 100; i++) {
            assertThat(breaker.execute(() -> breaker.execute(() -> "ok"))).isEqualTo("ok");
            clock.seconds(1);
        }
        assertThat(breaker.getState()).isEqualTo(CircuitState.CLOSED);
    }

    @Test
    void aCallSharesItsSlotOnlyWhileItsCodeRuns() throws Throwable {
        CircuitBreaker breaker =
                halfOpen(breaker(config().halfOpenMaxAttempts(1).successThreshold(1)));
        Permit permit = breaker.acquire();
        assertThat(Permits.callOf(permit).runUntimed(() -> breaker.execute(() -> "inner")))
                .isEqualTo("inner");
        assertThatThrownBy(() -> Permits.callOf(permit).runUntimed(throwing(new IOException())::call))
                .isInstanceOf(IOException.class);
        assertThat(breaker.tryAcquire()).isNull();
        assertThat(breaker.getState()).isEqualTo(CircuitState.HALF_OPEN);
        permit.success();
        assertThat(breaker.getState()).isEqualTo(CircuitState.CLOSED);
    }

    @Test
    void aProbeHasNoSlotToShareAfterItsFirstItem() throws Throwable {
        CircuitBreaker breaker = halfOpen(breaker(config().halfOpenMaxAttempts(1)));
        Permit stream = breaker.acquire();
        Permits.callOf(stream).runUntimed(() -> {
            stream.responded();
            breaker.acquire();
            assertThat(breaker.tryAcquire()).isNull();
            return null;
        });
    }

    @Test
    void anotherBreakersSlotIsNotShared() {
        CircuitBreaker outer = halfOpen(breaker(config().halfOpenMaxAttempts(1)));
        CircuitBreaker inner = halfOpen(breaker(config().halfOpenMaxAttempts(1)));
        acquire(inner, 1);
        assertThat(outer.execute(() -> inner.execute(() -> "made", () -> "refused")))
                .isEqualTo("refused");
    }

    @Test
    void aRequestThatPassesOneBreakerTwiceCountsOnce() {
        CircuitBreaker breaker = breaker(config());
        for (int request = 1; request <= 5; request++) {
            assertThat(breaker.getState()).isEqualTo(CircuitState.CLOSED);
            assertThatThrownBy(() -> breaker.run(() -> breaker.execute(throwing(new IOException()))))
                    .isInstanceOf(IOException.class);
            assertThat(breaker.snapshot().failures()).isEqualTo(request);
        }
        assertThat(breaker.getState()).isEqualTo(CircuitState.OPEN);
    }

    @Test
    void aFailureThatTheOuterCallHidesStillCounts() {
        CircuitBreaker breaker = breaker(config());
        breaker.execute(() -> breaker.execute(throwing(new IllegalStateException()), failure -> "hidden"));
        assertThat(breaker.snapshot().failures()).isOne();
        assertThat(breaker.snapshot().successes()).isZero();
    }

    @Test
    void aCallThatOutlivesTheOneThatStartedItCountsItself() {
        CircuitBreaker breaker = breaker(config());
        breaker.execute(breaker::acquire).failure(new IOException());
        assertThat(breaker.snapshot().failures()).isOne();
    }

    @Test
    void aLoopThatKeepsFailingInsideOneCallOpensIt() {
        CircuitBreaker breaker = breaker(config());
        breaker.run(() -> {
            for (int i = 0; i < 6; i++) {
                callThrowing(breaker, new IOException());
            }
            assertThat(breaker.getState()).isEqualTo(CircuitState.OPEN);
        });
        assertThat(breaker.snapshot().failures()).isEqualTo(6);
    }
}
