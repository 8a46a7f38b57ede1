package dev.circuitbreaker.core.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.core.Command;
import dev.circuitbreaker.core.ManualTicker;
import dev.circuitbreaker.core.testing.Fixture;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A fleet's command may be learnt long after it was given, and after a local one. */
class LayeredHoldsTest {
    private static final Duration MINUTE = Duration.ofMinutes(1);
    private static final Command OPEN = new Command(CircuitState.OPEN, null, null, null);
    private static final Command CLOSE = new Command(CircuitState.CLOSED, null, null, null);

    private final ManualTicker ticker = new ManualTicker();
    private final CircuitBreaker breaker = CircuitBreaker.of("shop", CircuitBreakerConfig.defaults(), ticker);
    private final Service service = Gate.of(breaker).service();

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void anEarlierCommandAppliesAfterTheLocalHoldWheneverItIsLearnt(boolean duringTheHold) {
        for (Command next : List.of(OPEN, CLOSE)) {
            breaker.holdClosed(MINUTE, "one payment");
            ticker.advance(duringTheHold ? Duration.ZERO : MINUTE);
            service.deliver(next, Service.Source.FLEET_EARLIER);
            ticker.advance(MINUTE);
            assertThat(breaker.getState()).isEqualTo(next.state());
        }
    }

    @Test
    void anEarlierCloseDoesNotCloseWhatFailuresHaveOpened() {
        breaker.holdClosed(MINUTE, "one payment");
        ticker.advance(MINUTE);
        Fixture.open(breaker);
        service.deliver(CLOSE, Service.Source.FLEET_EARLIER);
        assertThat(breaker.getState()).isEqualTo(CircuitState.OPEN);
    }
}
