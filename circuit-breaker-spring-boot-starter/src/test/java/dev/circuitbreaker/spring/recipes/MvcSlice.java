package dev.circuitbreaker.spring.recipes;

import static org.mockito.Mockito.when;
import static org.springframework.test.web.servlet.request.MockMvcRequestBuilders.post;
import static org.springframework.test.web.servlet.result.MockMvcResultMatchers.content;
import static org.springframework.test.web.servlet.result.MockMvcResultMatchers.status;

import dev.circuitbreaker.core.CallTimeoutException;
import dev.circuitbreaker.core.CircuitBreakerRegistry;
import dev.circuitbreaker.spring.test.AutoConfigureCircuitBreakers;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.context.annotation.Import;
import org.springframework.test.context.TestPropertySource;
import org.springframework.test.context.bean.override.mockito.MockitoBean;
import org.springframework.test.web.servlet.MockMvc;

/** Each Boot line's subclass adds its own {@code @WebMvcTest}. The settings name things that a slice lacks. */
@TestPropertySource(
        properties = {
            "circuit-breaker.strict=true",
            "circuit-breaker.fleet.name=shop",
            "circuit-breaker.observations.enabled=true",
            "circuit-breaker.services.orders.data-sources=dataSource"
        })
@AutoConfigureCircuitBreakers
@Import(Payments.class)
abstract class MvcSlice {
    @Autowired
    MockMvc mvc;

    @Autowired
    CircuitBreakerRegistry breakers;

    @MockitoBean
    Payments.Gateway gateway;

    @Test
    void anOpenBreakerDefersOrAnswers503() throws Exception {
        breakers.get("payment-gateway").forceOpen();
        mvc.perform(post("/payments")).andExpect(content().string("deferred"));
        mvc.perform(post("/payments/now")).andExpect(status().isServiceUnavailable());
    }

    @Test
    void aTimeoutIsA504() throws Exception {
        when(gateway.charge("o-1")).thenThrow(new CallTimeoutException("payment-gateway", Duration.ofSeconds(1), null));
        mvc.perform(post("/payments/now")).andExpect(status().isGatewayTimeout());
    }
}
