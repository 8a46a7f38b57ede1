package dev.circuitbreaker.core.engine;

import static dev.circuitbreaker.core.CircuitState.CLOSED;
import static dev.circuitbreaker.core.CircuitState.HALF_OPEN;
import static dev.circuitbreaker.core.CircuitState.OPEN;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.CircuitBreakerException;
import dev.circuitbreaker.core.CircuitBreakerSnapshot;
import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.core.Permit;
import dev.circuitbreaker.core.testing.Fixture;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class TransitionsTest extends Fixture {
    private final CircuitBreaker breaker = breaker(config());

    @Test
    void goesRoundTheThreeStates() {
        fail(breaker, 4);
        succeed(breaker, 1);
        fail(breaker, 4);
        assertThat(breaker.getState()).isEqualTo(CLOSED);
        fail(breaker, 1);
        clock.advance(Duration.ofSeconds(30).minusNanos(1));
        assertThat(breaker.getState()).isEqualTo(OPEN);
        clock.advance(Duration.ofNanos(1));
        succeed(breaker, 2);
        fail(breaker, 1);
        assertThat(retryAfter(breaker)).hasSeconds(30);
        clock.seconds(30);
        succeed(breaker, 2);
        assertThat(breaker.getState()).isEqualTo(HALF_OPEN);
        succeed(breaker, 1);

        assertThat(announced()).containsExactly(OPEN, HALF_OPEN, OPEN, HALF_OPEN, CLOSED);
        assertThat(changes)
                .allMatch(change -> change.from().canTransitionTo(change.to())
                        && change.name().equals("shop"));
        assertThat(breaker.snapshot().transitionsTo(OPEN)).isEqualTo(2);
        assertThat(breaker.snapshot().transitionsTo(CLOSED)).isEqualTo(1);
    }

    @Test
    void statesKnowTheirFourArrows() {
        assertThat(CircuitState.values()).filteredOn(CLOSED::canTransitionTo).containsExactly(OPEN);
        assertThat(CircuitState.values()).filteredOn(OPEN::canTransitionTo).containsExactly(HALF_OPEN);
        assertThat(CircuitState.values()).filteredOn(HALF_OPEN::canTransitionTo).containsExactly(CLOSED, OPEN);
        assertThat(CircuitState.values())
                .filteredOn(CircuitState::allowsRequest)
                .containsExactly(CLOSED, HALF_OPEN);
    }

    @Test
    void aSuccessThresholdAboveTheSlotsIsReachable() {
        CircuitBreaker narrow = halfOpen(breaker(config().halfOpenMaxAttempts(1).successThreshold(5)));
        succeed(narrow, 5);
        assertThat(narrow.getState()).isEqualTo(CLOSED);
    }

    @Test
    void aRefusalSaysWhoAndHowLongAndHasNoStackTrace() {
        open(breaker);
        clock.millis(8_550);
        var refusal = (CircuitBreakerException) catchThrowable(() -> breaker.execute(throwing(new AssertionError())));
        assertThat(refusal.getServiceName()).isEqualTo("shop");
        assertThat(refusal.getState()).isEqualTo(OPEN);
        assertThat(refusal.getRetryAfter()).hasValue(Duration.ofMillis(21_450));
        assertThat(refusal).hasMessage("Circuit breaker 'shop' is OPEN and made no call; next probe in 21.4s");
        assertThat(refusal.getStackTrace()).isEmpty();
        assertThat(breaker.refusal().getRetryAfter()).isEqualTo(refusal.getRetryAfter());
        assertThat(breaker.snapshot().rejected()).isEqualTo(1);
        assertThat(breaker.snapshot().lastFailure()).hasValue("java.io.IOException");
        assertThat(breaker.snapshot().reason()).isEqualTo("5 failures in a row");
    }

    @Test
    void forcedOpenLastsUntilForcedClosedWhichProtectsAgain() {
        fail(breaker, 4);
        breaker.forceOpen();
        clock.advance(Duration.ofDays(400));
        assertThat(breaker.tryAcquire()).isNull();
        assertThat(breaker.snapshot().forced()).isTrue();
        assertThat(breaker.refusal().getRetryAfter()).isEmpty();

        breaker.forceClose();
        fail(breaker, 4);
        breaker.forceClose();
        fail(breaker, 4);
        assertThat(breaker.snapshot().forced()).isFalse();
        assertThat(announced()).containsExactly(OPEN, CLOSED);
        fail(breaker, 1);
        assertThat(breaker.getState()).isEqualTo(OPEN);
        assertThat(breaker.snapshot().failures()).isEqualTo(13);
    }

    @Test
    void onlyAPermitsFirstReportCounts() {
        Permit permit = breaker.tryAcquire();
        permit.success();
        permit.failure(new IOException());
        permit.ignore();
        permit.returned("again");
        permit.threw(new IOException());
        CircuitBreakerSnapshot seen = breaker.snapshot();
        assertThat(List.of(seen.successes(), seen.failures(), seen.ignored())).containsExactly(1L, 0L, 0L);
    }

    @Test
    void aHealthyCallReadsNoClock() {
        AtomicInteger readings = new AtomicInteger();
        CircuitBreaker counted = CircuitBreaker.of("shop", CircuitBreakerConfig.defaults(), readings::incrementAndGet);
        succeed(counted, 1000);
        readings.set(0);
        succeed(counted, 10);
        assertThat(readings).hasValue(0);
    }

    @Test
    void aWaitTooLongForNanosecondsStillWaits() {
        CircuitBreaker patient = open(breaker(config().openTimeout(Duration.ofSeconds(Long.MAX_VALUE))));
        clock.advance(Duration.ofDays(36_500));
        assertThat(patient.getState()).isEqualTo(OPEN);
    }
}
