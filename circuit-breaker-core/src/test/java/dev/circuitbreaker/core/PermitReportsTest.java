package dev.circuitbreaker.core;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.circuitbreaker.core.engine.BlockingCall;
import dev.circuitbreaker.core.engine.Ending;
import dev.circuitbreaker.core.engine.Gate;
import dev.circuitbreaker.core.engine.Operation;
import dev.circuitbreaker.core.testing.Fixture;
import java.io.IOException;
import java.time.Duration;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class PermitReportsTest extends Fixture {
    private final CircuitBreakerConfig.Builder strict = config().failureThreshold(1)
            .successThreshold(1)
            .halfOpenMaxAttempts(1)
            .recordResult("bad"::equals);
    private final CircuitBreaker breaker = breaker(strict);

    @ParameterizedTest
    @CsvSource({"good,CLOSED", "bad,OPEN"})
    void aResultIsJudgedByTheSettings(String result, CircuitState state) {
        breaker.acquire().returned(result);
        assertThat(breaker.getState()).isEqualTo(state);
    }

    static Stream<Object> evidenceOfFailure() {
        return Stream.of(new Ending.Threw(new IOException()), new Ending.Returned("bad"));
    }

    @ParameterizedTest
    @MethodSource("evidenceOfFailure")
    void anOperationsEvidenceIsJudgedInPlaceOfTheResult(Object given) {
        BlockingCall.run(Gate.of(breaker), new Operation<String>() {
            @Override
            public String call() {
                return "good";
            }

            @Override
            public Ending endingOf(@Nullable Object value) {
                return (Ending) given;
            }
        });
        assertThat(breaker.getState()).isEqualTo(CircuitState.OPEN);
    }

    @Test
    void aProbeThatFailsOnlyForLackOfASecondSlotIsASuccess() {
        Permit probe = halfOpen(breaker).acquire();
        probe.failure(new IOException(catchThrowable(breaker::acquire)));
        assertThat(breaker.getState()).isEqualTo(CircuitState.CLOSED);
    }

    @Test
    void aProbeThatFailsForLackOfAnotherBreakersSlotIsAFailure() {
        CircuitBreaker other = halfOpen(factory(strict).build().create("bank"));
        Permit probe = halfOpen(breaker).acquire();
        other.acquire();
        probe.failure(new IOException(catchThrowable(other::acquire)));
        assertThat(breaker.getState()).isEqualTo(CircuitState.OPEN);
    }

    @ParameterizedTest
    @CsvSource({"true,CLOSED", "false,HALF_OPEN"})
    void afterAHoldAKeysProbeStandsInForTheNamesOnlyIfItSucceeds(boolean succeeds, CircuitState state) {
        var registry = new CircuitBreakerRegistry(factory(strict).build());
        CircuitBreaker key = registry.get("shop", "a");
        registry.get("shop").holdOpen(Duration.ofSeconds(3), "deploy");
        clock.seconds(3);
        key.acquire().returned(succeeds ? "good" : "bad");
        assertThat(registry.get("shop").getState()).isEqualTo(state);
    }
}
