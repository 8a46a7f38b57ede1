package dev.circuitbreaker.sample;

import static java.util.Objects.requireNonNull;

import dev.circuitbreaker.spring.CircuitProtected;
import org.springframework.stereotype.Component;
import org.springframework.web.client.RestClient;

@Component
class PriceClient {
    private final RestClient gateway;

    PriceClient(RestClient gateway) {
        this.gateway = gateway;
    }

    /** Asking for a price twice does no harm, so a failure is retried. A charge never is. */
    @CircuitProtected(name = "prices", idempotent = true)
    public int cents(String sku) {
        return Integer.parseInt(requireNonNull(
                gateway.get().uri("/prices/{sku}", sku).retrieve().body(String.class)));
    }
}
