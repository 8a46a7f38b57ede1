package dev.circuitbreaker.sample;

import dev.circuitbreaker.spring.CanWait;
import dev.circuitbreaker.spring.CircuitProtected;
import org.springframework.stereotype.Component;
import org.springframework.web.client.RestClient;

@Component
class LedgerClient {
    private final RestClient gateway;

    LedgerClient(RestClient gateway) {
        this.gateway = gateway;
    }

    /** Shares the payments' breaker, but waits where they are refused. A PUT is safe to repeat. */
    @CanWait(value = "4m", repeat = true)
    @CircuitProtected(name = "payment-gateway")
    public void send(int row) {
        gateway.put().uri("/ledger/{row}", row).retrieve().toBodilessEntity();
    }
}
