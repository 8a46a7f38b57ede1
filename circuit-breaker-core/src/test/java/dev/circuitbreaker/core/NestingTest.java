package dev.circuitbreaker.core;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class NestingTest extends Fixture {
    @Test
    void aPermitSharesItsSlotWithItsThreadUntilAnyThreadReportsIt() throws Exception {
        CircuitBreaker breaker = breaker(config().maxConcurrentCalls(1));
        Permit outer = breaker.acquire();
        outer.call.shareWithThread();
        succeed(breaker, 2);
        assertThat(together(1, breaker::canExecute)).containsExactly(false);

        CompletableFuture.runAsync(outer::success).join();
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
    void aPermitSharesItsSlotOnlyInsideCallAndReportsNothing() {
        CircuitBreaker breaker =
                halfOpen(breaker(config().halfOpenMaxAttempts(1).successThreshold(2)));
        Permit permit = breaker.acquire();
        assertThat(permit.call.call(() -> breaker.execute(() -> "inner"))).isEqualTo("inner");
        assertThatThrownBy(() -> permit.call.call(throwing(new IOException()))).isInstanceOf(IOException.class);
        assertThat(breaker.tryAcquire()).isNull();
        assertThat(breaker.getState()).isEqualTo(CircuitState.HALF_OPEN);
        permit.success();
        assertThat(breaker.getState()).isEqualTo(CircuitState.CLOSED);
    }

    @Test
    void aProbeHasNoSlotToShareAfterItsFirstItem() {
        CircuitBreaker breaker = halfOpen(breaker(config().halfOpenMaxAttempts(1)));
        Permit stream = breaker.acquire();
        stream.call.call(() -> {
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
}
