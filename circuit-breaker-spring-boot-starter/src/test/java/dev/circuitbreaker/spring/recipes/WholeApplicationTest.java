package dev.circuitbreaker.spring.recipes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.mockito.Mockito.doReturn;
import static org.mockito.Mockito.when;

import dev.circuitbreaker.core.CallTimeoutException;
import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerRegistry;
import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.core.ManualTicker;
import dev.circuitbreaker.spring.test.AutoConfigureCircuitBreakers;
import java.io.IOException;
import java.time.Duration;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.context.annotation.Import;
import org.springframework.test.context.bean.override.mockito.MockitoBean;

@Import(Payments.class)
@SpringBootTest(properties = "circuit-breaker.services.payment-gateway.call-timeout=2s")
@AutoConfigureCircuitBreakers
class WholeApplicationTest {
    @Autowired
    Payments payments;

    @Autowired
    ManualTicker ticker;

    @MockitoBean
    Payments.Gateway gateway;

    @Autowired
    CircuitBreakerRegistry breakers;

    @Test
    void opensAndRecovers() throws Exception {
        when(gateway.charge("o-1")).thenThrow(new IllegalStateException("down"));
        for (int i = 0; i < 5; i++) {
            assertThatThrownBy(() -> payments.charge("o-1")).hasMessage("down");
        }
        assertThat(payments.charge("o-1")).isEqualTo("deferred");

        doReturn("charged").when(gateway).charge("o-1");
        ticker.advance(Duration.ofSeconds(30));
        assertThat(payments.charge("o-1")).isEqualTo("charged");
    }

    @Test
    void aSlowChargeTimesOut() throws Exception {
        when(gateway.charge("o-1")).thenAnswer(call -> {
            ticker.advance(Duration.ofSeconds(2));
            Thread.sleep(60_000); // interrupted at once
            return "charged";
        });
        assertThatThrownBy(() -> payments.charge("o-1")).isInstanceOf(CallTimeoutException.class);
    }

    @RepeatedTest(2)
    void nothingIsLeftByAnotherTest() {
        CircuitBreaker breaker = breakers.get("payment-gateway");
        assertThat(breaker.getState()).isEqualTo(CircuitState.CLOSED);
        assertThat(breaker.snapshot().failures()).isZero();
        breaker.acquire().failure(new IOException());
        breaker.holdOpen(Duration.ofHours(1), "left behind");
    }

    @Nested
    class Within {
        @RepeatedTest(2)
        void nothingIsLeftHereEither() {
            nothingIsLeftByAnotherTest();
        }
    }
}
