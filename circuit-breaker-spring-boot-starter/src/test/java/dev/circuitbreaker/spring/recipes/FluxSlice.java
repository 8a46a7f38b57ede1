package dev.circuitbreaker.spring.recipes;

import dev.circuitbreaker.core.CircuitBreakerRegistry;
import dev.circuitbreaker.spring.test.AutoConfigureCircuitBreakers;
import org.junit.jupiter.api.RepeatedTest;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.annotation.Import;
import org.springframework.test.context.bean.override.mockito.MockitoBean;
import org.springframework.test.web.reactive.server.WebTestClient;

/** Each Boot line's subclass adds its own {@code @WebFluxTest}. */
@AutoConfigureCircuitBreakers
@Import(Payments.class)
abstract class FluxSlice {
    @Autowired
    WebTestClient web;

    @Autowired
    CircuitBreakerRegistry breakers;

    @MockitoBean
    Payments.Gateway gateway;

    @RepeatedTest(2)
    void anOpenBreakerDefersOrAnswers503() {
        web.post().uri("/payments/now").exchange().expectStatus().isOk();
        breakers.get("payment-gateway").forceOpen();
        web.post().uri("/payments").exchange().expectBody(String.class).isEqualTo("deferred");
        web.post().uri("/payments/now").exchange().expectStatus().isEqualTo(503);
    }
}
