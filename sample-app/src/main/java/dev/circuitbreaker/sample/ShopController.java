package dev.circuitbreaker.sample;

import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.http.ProblemDetail;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.client.HttpClientErrorException;
import org.springframework.web.client.RestClientException;
import org.springframework.web.server.ResponseStatusException;

@RestController
class ShopController {
    private final PaymentClient payments;
    private final StockClient stock;
    private final ReviewsClient reviews;
    private final PriceClient prices;

    ShopController(PaymentClient payments, StockClient stock, ReviewsClient reviews, PriceClient prices) {
        this.prices = prices;
        this.reviews = reviews;
        this.payments = payments;
        this.stock = stock;
    }

    record Stock(String sku, int available) {}

    @PostMapping("/payments")
    ResponseEntity<Receipt> pay(@RequestBody Payment payment) {
        if (!payment.isValid()) {
            throw new ResponseStatusException(
                    HttpStatus.BAD_REQUEST,
                    "Send an orderId of up to 100 characters, and a positive whole amount in cents.");
        }
        try {
            Receipt receipt = payments.charge(payment);
            return ResponseEntity.status(
                            receipt.status() == Receipt.Status.CHARGED ? HttpStatus.OK : HttpStatus.ACCEPTED)
                    .body(receipt);
        } catch (HttpClientErrorException declined) {
            return ResponseEntity.status(HttpStatus.PAYMENT_REQUIRED)
                    .body(new Receipt(payment.orderId(), Receipt.Status.DECLINED));
        }
    }

    @GetMapping("/stock/{sku}")
    Stock stock(@PathVariable String sku, @RequestParam(required = false) @Nullable String warehouse) {
        return new Stock(sku, stock.available(sku, warehouse));
    }

    @GetMapping("/prices/{sku}")
    Map<String, Integer> price(@PathVariable String sku) {
        return Map.of("cents", prices.cents(sku));
    }

    @GetMapping("/reviews/{sku}")
    ResponseEntity<Map<String, Integer>> reviews(@PathVariable String sku) {
        return reviews.count(sku)
                .map(count -> ResponseEntity.ok(Map.of("reviews", count)))
                .orElseGet(ResponseEntity.noContent()::build);
    }

    @ExceptionHandler(RestClientException.class)
    ProblemDetail gatewayFailed() {
        return ProblemDetail.forStatusAndDetail(HttpStatus.BAD_GATEWAY, "The gateway failed.");
    }
}
