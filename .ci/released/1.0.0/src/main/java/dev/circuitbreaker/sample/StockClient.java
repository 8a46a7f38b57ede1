package dev.circuitbreaker.sample;

import static java.util.Objects.requireNonNull;

import dev.circuitbreaker.spring.CircuitProtected;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;
import org.springframework.web.client.RestClient;

@Component
class StockClient {
    private final RestClient gateway;

    StockClient(RestClient gateway) {
        this.gateway = gateway;
    }

    /** Each warehouse has a breaker of its own. With no fallback, a refusal reaches the controller's caller as a 503. */
    @CircuitProtected(name = "stock", key = "#warehouse")
    public int available(String sku, @Nullable String warehouse) {
        return Integer.parseInt(
                requireNonNull(gateway.get().uri("/stock/{sku}", sku).retrieve().body(String.class)));
    }
}
