package dev.circuitbreaker.spring.recipes;

import dev.circuitbreaker.core.CircuitBreakerException;
import dev.circuitbreaker.spring.CircuitProtected;

/** What the recipes in docs/testing.md test. */
class Payments {
    private final Gateway gateway;

    Payments(Gateway gateway) {
        this.gateway = gateway;
    }

    interface Gateway {
        String charge(String order) throws InterruptedException;
    }

    @CircuitProtected(name = "payment-gateway", fallbackMethod = "defer")
    public String charge(String order) throws InterruptedException {
        return gateway.charge(order);
    }

    @CircuitProtected("payment-gateway")
    public String chargeNow(String order) throws InterruptedException {
        return gateway.charge(order);
    }

    String defer(String order, CircuitBreakerException refusal) {
        return "deferred";
    }
}
