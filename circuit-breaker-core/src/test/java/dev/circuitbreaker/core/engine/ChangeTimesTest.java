package dev.circuitbreaker.core.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerRegistry;
import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.core.testing.Fixture;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Test;

/** Nobody watches the clock, so a change that time brings is noticed later, and must still fall in its place. */
class ChangeTimesTest extends Fixture {
    private final CircuitBreakerRegistry registry =
            new CircuitBreakerRegistry(factory(config()).build());
    private final CircuitBreaker breaker = registry.get("shop");

    /** The dates in a snapshot come from the real clock. */
    private static void letTheDateMoveOn() {
        long before = System.currentTimeMillis();
        while (System.currentTimeMillis() == before) {
            Thread.onSpinWait();
        }
    }

    @Test
    void aKeyMadeUnderAHoldIsDatedFromTheHold() {
        breaker.forceOpen();
        letTheDateMoveOn();
        assertThat(registry.get("shop", "a").snapshot().since())
                .isEqualTo(breaker.snapshot().since());
    }

    @Test
    void anOutageIsDatedFromItsFirstOpening() {
        letTheDateMoveOn();
        Instant opened = open(breaker).snapshot().since();
        letTheDateMoveOn();
        clock.seconds(30);
        fail(breaker, 1);
        assertThat(breaker.snapshot().since()).isAfter(opened);
        assertThat(breaker.snapshot().notClosedSince()).hasValue(opened);
    }

    @Test
    void aChangeThatIsNoticedLateIsDatedBackAsFarAsTheOneBefore() {
        Instant opened = open(breaker).snapshot().since();
        letTheDateMoveOn();
        clock.advance(Duration.ofDays(1));
        assertThat(breaker.snapshot().state()).isEqualTo(CircuitState.HALF_OPEN);
        assertThat(breaker.snapshot().since()).isEqualTo(opened);
    }

    @Test
    void aWaitThatEndedUnseenIsAnnouncedBeforeAHoldOnTheKey() {
        halfOpen(registry.get("shop", "a")).forceClose();
        assertThat(announced()).containsExactly(CircuitState.OPEN, CircuitState.HALF_OPEN, CircuitState.CLOSED);
    }

    @Test
    void aWaitThatEndedUnseenIsAnnouncedBeforeAHoldOnTheName() {
        CircuitBreaker key = halfOpen(registry.get("shop", "a"));
        breaker.forceClose();
        assertThat(key.getState()).isEqualTo(CircuitState.CLOSED);
        assertThat(announced()).containsExactly(CircuitState.OPEN, CircuitState.HALF_OPEN, CircuitState.CLOSED);
    }
}
