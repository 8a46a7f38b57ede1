package dev.circuitbreaker.sample;

import dev.circuitbreaker.spring.CircuitProtected;
import java.util.Optional;
import org.springframework.stereotype.Component;
import org.springframework.web.client.RestClient;

@Component
class ReviewsClient {
    private final RestClient gateway;

    ReviewsClient(RestClient gateway) {
        this.gateway = gateway;
    }

    /** Its breaker is on the adaptive preset. A page can do without reviews, so failures fall back too. */
    @CircuitProtected(name = "reviews", fallbackMethod = "none")
    public Optional<Integer> count(String sku) {
        return Optional.ofNullable(
                        gateway.get().uri("/reviews/{sku}", sku).retrieve().body(String.class))
                .map(Integer::valueOf);
    }

    Optional<Integer> none(Exception cause) {
        return Optional.empty();
    }
}
