package dev.circuitbreaker.spring.recipes;

import dev.circuitbreaker.core.Ticker;
import org.springframework.boot.SpringBootConfiguration;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

/** The application of the recipes. It has a ticker of its own, which the kit's must win over. */
@SpringBootConfiguration
@EnableAutoConfiguration
@Import(Shop.PaymentController.class)
class Shop {
    @Bean
    Ticker ticker() {
        return System::nanoTime;
    }

    @RestController
    record PaymentController(Payments payments) {
        @PostMapping("/payments")
        String pay() throws InterruptedException {
            return payments.charge("o-1");
        }

        @PostMapping("/payments/now")
        String payNow() throws InterruptedException {
            return payments.chargeNow("o-1");
        }
    }
}
