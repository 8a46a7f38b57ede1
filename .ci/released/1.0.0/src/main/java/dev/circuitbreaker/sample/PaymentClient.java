package dev.circuitbreaker.sample;

import dev.circuitbreaker.spring.CircuitProtected;
import org.springframework.stereotype.Component;
import org.springframework.web.client.RestClient;

@Component
class PaymentClient {
    private final RestClient gateway;

    PaymentClient(RestClient gateway) {
        this.gateway = gateway;
    }

    /** A declined payment throws a 402, which counts as a success: the gateway answered. */
    @CircuitProtected(name = "payment-gateway", fallbackMethod = "defer")
    public Receipt charge(Payment payment) {
        gateway.post().uri("/charges/{amount}", payment.amount()).retrieve().toBodilessEntity();
        return new Receipt(payment.orderId(), Receipt.Status.CHARGED);
    }

    /** Takes no exception, so it answers only refusals: a charge that timed out may have gone through. */
    Receipt defer(Payment payment) {
        return new Receipt(payment.orderId(), Receipt.Status.DEFERRED);
    }
}
