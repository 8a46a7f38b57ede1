package dev.circuitbreaker.core;

import static dev.circuitbreaker.core.CircuitState.HALF_OPEN;
import static dev.circuitbreaker.core.CircuitState.OPEN;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/** What people are told of trouble that the state alone does not show. */
class IncidentTest extends Fixture {
    @Test
    void refusalsAtACapAreOneRunUntilThirtySecondsPassWithNone() {
        CircuitBreaker breaker = breaker(config().maxConcurrentCalls(1));
        Readings readings = new Readings(breaker);
        CircuitBreaker keyed = Integration.forKey(breaker, "w1");
        List.of(breaker, keyed).forEach(CircuitBreaker::acquire);
        assertThat(readings.refused()).isEmpty();

        breaker.tryAcquire();
        breaker.tryAcquire();
        Instant since = readings.refused().orElseThrow().since();
        assertThat(since).isBetween(Instant.now().minusSeconds(60), Instant.now());
        assertThat(readings.refused()).hasValue(new Readings.Refused(2, since, true, true, null));
        clock.seconds(1);
        keyed.tryAcquire();
        clock.seconds(29);
        assertThat(readings.refused()).hasValue(new Readings.Refused(3, since, true, true, "w1"));

        clock.seconds(1);
        assertThat(readings.refused()).isEmpty();
        breaker.tryAcquire();
        assertThat(readings.refused().map(Readings.Refused::calls)).hasValue(1L);
    }

    @Test
    void anOutageIsOneRunHoweverFewCallsCome() {
        CircuitBreaker breaker = open(breaker(config().openTimeout(Duration.ofHours(1))));
        Readings readings = new Readings(breaker);
        breaker.tryAcquire();
        clock.seconds(600);
        Instant since = readings.refused().orElseThrow().since();
        assertThat(readings.refused()).hasValue(new Readings.Refused(1, since, false, false, null));

        breaker.tryAcquire();
        assertThat(readings.refused()).hasValue(new Readings.Refused(2, since, true, false, null));
    }

    @Test
    void callsInFlightAreCountedWhereASettingWatchesThem() {
        assertThat(new Readings(breaker(config())).inFlight()).isEmpty();
        for (CircuitBreakerConfig.Builder config : List.of(
                config().adaptive(),
                config().maxConcurrentCalls(5),
                config().callTimeout(Duration.ofHours(1)),
                config().slowCallThreshold(Duration.ofHours(1)))) {
            CircuitBreaker breaker = breaker(config);
            Readings readings = new Readings(breaker);
            Permit permit = Integration.forKey(breaker, "a").acquire();
            CompletableFuture<String> answer = new CompletableFuture<>();
            CompletableFuture<String> call = breaker.executeAsync(() -> answer);
            assertThat(breaker.execute(readings::inFlight)).hasValue(3L);

            permit.success();
            permit.ignore();
            answer.complete("ok");
            assertThat(call).isCompleted();
            assertThat(readings.inFlight()).hasValue(0L);
        }
    }

    @Test
    void theCauseOutlastsProbesThatFail() {
        CircuitBreaker breaker = open(breaker(config()));
        Readings readings = new Readings(breaker);
        Readings.Incident down = new Readings.Incident(OPEN, "5 failures in a row");
        for (int probe = 0; probe < 3; probe++) {
            clock.seconds(29);
            breaker.tryAcquire();
            assertThat(readings.incident()).isEqualTo(down);
            clock.seconds(1);
            assertThat(breaker.getState()).isEqualTo(HALF_OPEN);
            assertThat(readings.incident()).isEqualTo(down);
            fail(breaker, 1);
        }

        clock.seconds(30);
        assertThat(readings.incident().state()).as("with no calls to refuse").isEqualTo(HALF_OPEN);
    }

    @Test
    void theAdaptiveRuleStaysOpenBetweenProbesAndThenRecovers() {
        CircuitBreaker breaker = open(breaker(config().adaptive()));
        Readings readings = new Readings(breaker);
        clock.seconds(20);
        assertThat(breaker.getState()).isEqualTo(HALF_OPEN);
        assertThat(readings.incident())
                .isEqualTo(new Readings.Incident(OPEN, "calls fail; none has succeeded for 20s"));
        clock.seconds(60);
        assertThat(readings.incident().state()).isEqualTo(HALF_OPEN);

        succeedIn(breaker, 10);
        assertThat(readings.incident().cause()).startsWith("recovering");
        assertThat(readings.incident().state()).isEqualTo(HALF_OPEN);
    }
}
