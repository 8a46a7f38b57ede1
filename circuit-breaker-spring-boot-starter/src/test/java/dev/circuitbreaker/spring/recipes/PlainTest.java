package dev.circuitbreaker.spring.recipes;

import static org.assertj.core.api.Assertions.assertThat;

import dev.circuitbreaker.core.CircuitBreakerException;
import org.junit.jupiter.api.Test;

class PlainTest {
    @Test
    void theFallbackDefers() {
        Payments payments = new Payments(order -> "charged");
        assertThat(payments.defer("o-1", new CircuitBreakerException("payment-gateway")))
                .isEqualTo("deferred");
    }
}
