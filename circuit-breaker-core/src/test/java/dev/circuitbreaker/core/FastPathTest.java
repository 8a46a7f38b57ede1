package dev.circuitbreaker.core;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;

/** The short path of a healthy call is taken when it may be, and only then. */
class FastPathTest extends Fixture {
    private static boolean isFast(CircuitBreaker breaker) {
        return breaker.machine().fastPath() != null;
    }

    @Test
    void aSuccessBeginsItAndAFailureEndsIt() {
        CircuitBreaker breaker = breaker(config());
        succeed(breaker, 1);
        assertThat(isFast(breaker)).isTrue();
        fail(breaker, 1);
        assertThat(isFast(breaker)).isFalse();
    }

    @Test
    void aCountWindowTakesItOnceItIsFullOfSuccesses() {
        CircuitBreaker breaker = breaker(config().failureRateThreshold(50).windowCalls(4));
        fail(breaker, 1);
        succeed(breaker, 3);
        assertThat(isFast(breaker)).isFalse();
        succeed(breaker, 1);
        assertThat(isFast(breaker)).isTrue();
    }

    @Test
    void aBreakerThatJudgesResultsTakesItAndStillJudges() {
        CircuitBreaker breaker = breaker(config().recordResult("bad"::equals));
        succeed(breaker, 3);
        assertThat(isFast(breaker)).isTrue();
        breaker.execute(() -> "bad");
        assertThat(breaker.snapshot().failures()).isOne();
        assertThat(isFast(breaker)).isFalse();
    }

    @Test
    void aCallThatBeganInItStillEndsALaterRunOfFailures() {
        CircuitBreaker breaker = breaker(config().failureThreshold(2));
        succeed(breaker, 1);
        breaker.execute(() -> {
            fail(breaker, 1);
            return "ok";
        });
        fail(breaker, 1);
        assertThat(breaker.getState()).isEqualTo(CircuitState.CLOSED);
    }

    @Test
    void aSlowCallFromEarlierSettingsEndsIt() {
        CircuitBreaker breaker = breaker(config().slowCallThreshold(Duration.ofSeconds(1)));
        Permit slow = breaker.tryAcquire();
        breaker.reconfigure(CircuitBreakerConfig.defaults());
        succeed(breaker, 1);
        assertThat(isFast(breaker)).isTrue();
        clock.seconds(2);
        slow.success();
        assertThat(isFast(breaker)).isFalse();
    }
}
