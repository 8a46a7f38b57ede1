package dev.circuitbreaker.sample;

import static java.util.Objects.requireNonNull;

import dev.circuitbreaker.spring.CircuitProtected;
import org.springframework.stereotype.Component;
import org.springframework.web.client.RestClient;

@Component
class StockClient {
    private final RestClient gateway;

    StockClient(RestClient gateway) {
        this.gateway = gateway;
    }

    /** With no fallback, a refusal reaches the controller's caller as a 503. */
    @CircuitProtected("stock")
    public int available(String sku) {
        return Integer.parseInt(
                requireNonNull(gateway.get().uri("/stock/{sku}", sku).retrieve().body(String.class)));
    }
}
