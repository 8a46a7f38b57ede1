package dev.circuitbreaker.core.engine;

import static dev.circuitbreaker.core.CircuitState.HALF_OPEN;
import static dev.circuitbreaker.core.CircuitState.OPEN;
import static org.assertj.core.api.Assertions.assertThat;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.core.Permit;
import dev.circuitbreaker.core.testing.Fixture;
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
        Gate gate = Gate.of(breaker);
        CircuitBreaker keyed = keyed(breaker, "w1");
        List.of(breaker, keyed).forEach(CircuitBreaker::acquire);
        assertThat(gate.snapshot().refused()).isEmpty();

        breaker.tryAcquire();
        breaker.tryAcquire();
        Instant since = gate.snapshot().refused().orElseThrow().since();
        assertThat(since).isBetween(Instant.now().minusSeconds(60), Instant.now());
        assertThat(gate.snapshot().refused()).hasValue(new Snapshot.Refused(2, since, true, true, null));
        clock.seconds(1);
        keyed.tryAcquire();
        clock.seconds(29);
        assertThat(gate.snapshot().refused()).hasValue(new Snapshot.Refused(3, since, true, true, "w1"));

        clock.seconds(1);
        assertThat(gate.snapshot().refused()).isEmpty();
        breaker.tryAcquire();
        assertThat(gate.snapshot().refused().map(Snapshot.Refused::calls)).hasValue(1L);
    }

    @Test
    void anOutageIsOneRunHoweverFewCallsCome() {
        CircuitBreaker breaker = open(breaker(config().openTimeout(Duration.ofHours(1))));
        Gate gate = Gate.of(breaker);
        breaker.tryAcquire();
        clock.seconds(600);
        Instant since = gate.snapshot().refused().orElseThrow().since();
        assertThat(gate.snapshot().refused()).hasValue(new Snapshot.Refused(1, since, false, false, null));

        breaker.tryAcquire();
        assertThat(gate.snapshot().refused()).hasValue(new Snapshot.Refused(2, since, true, false, null));
    }

    @Test
    void callsInFlightAreCountedWhereASettingWatchesThem() {
        assertThat(Gate.of(breaker(config())).service().inFlight()).isEmpty();
        for (CircuitBreakerConfig.Builder config : List.of(
                config().adaptive(),
                config().maxConcurrentCalls(5),
                config().callTimeout(Duration.ofHours(1)),
                config().slowCallThreshold(Duration.ofHours(1)))) {
            CircuitBreaker breaker = breaker(config);
            Gate gate = Gate.of(breaker);
            Permit permit = keyed(breaker, "a").acquire();
            CompletableFuture<String> answer = new CompletableFuture<>();
            CompletableFuture<String> call = breaker.executeAsync(() -> answer);
            assertThat(breaker.execute(gate.service()::inFlight)).hasValue(3L);

            permit.success();
            permit.ignore();
            answer.complete("ok");
            assertThat(call).isCompleted();
            assertThat(gate.service().inFlight()).hasValue(0L);
        }
    }

    @Test
    void theCauseOutlastsProbesThatFail() {
        CircuitBreaker breaker = open(breaker(config()));
        Gate gate = Gate.of(breaker);
        Incident down = new Incident(OPEN, "5 failures in a row");
        for (int probe = 0; probe < 3; probe++) {
            clock.seconds(29);
            breaker.tryAcquire();
            assertThat(Incident.at(gate)).isEqualTo(down);
            clock.seconds(1);
            assertThat(breaker.getState()).isEqualTo(HALF_OPEN);
            assertThat(Incident.at(gate)).isEqualTo(down);
            fail(breaker, 1);
        }

        clock.seconds(30);
        assertThat(Incident.at(gate).state()).as("with no calls to refuse").isEqualTo(HALF_OPEN);
    }

    @Test
    void theAdaptiveRuleStaysOpenBetweenProbesAndThenRecovers() {
        CircuitBreaker breaker = open(breaker(config().adaptive()));
        Gate gate = Gate.of(breaker);
        clock.seconds(20);
        assertThat(breaker.getState()).isEqualTo(HALF_OPEN);
        assertThat(Incident.at(gate)).isEqualTo(new Incident(OPEN, "calls fail"));
        clock.seconds(60);
        assertThat(Incident.at(gate).state()).isEqualTo(HALF_OPEN);

        succeedIn(breaker, 10);
        assertThat(Incident.at(gate).cause()).startsWith("recovering");
        assertThat(Incident.at(gate).state()).isEqualTo(HALF_OPEN);
    }

    private record Incident(CircuitState state, String cause) {
        static Incident at(Gate gate) {
            Snapshot seen = gate.snapshot();
            return new Incident(seen.incidentState(), seen.incident());
        }
    }
}
