package dev.circuitbreaker.spring.recipes;

import static dev.circuitbreaker.spring.recipes.Recipes.meanwhile;
import static dev.circuitbreaker.spring.recipes.Recipes.pass;
import static dev.circuitbreaker.spring.recipes.Recipes.until;
import static org.assertj.core.api.Assertions.assertThat;

import dev.circuitbreaker.spring.CircuitProtected;
import dev.circuitbreaker.spring.testing.App;
import java.io.IOException;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.WebApplicationType;
import org.springframework.context.annotation.Bean;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

class DeadlineTest {
    @RestController
    static class Offers {
        @Autowired
        Stock stock;

        @Autowired
        Shipping shipping;

        @GetMapping("/offer")
        @CircuitProtected("offer")
        public String offer() {
            return stock.level() + ", " + shipping.quote();
        }
    }

    static class Stock {
        @Autowired
        Provider warehouse;

        @CircuitProtected("stock")
        public String level() {
            return warehouse.client().get().retrieve().body(String.class);
        }
    }

    static class Shipping {
        @Autowired
        Provider carrier;

        @CircuitProtected(name = "shipping", fallbackMethod = "unknown")
        public String quote() {
            return carrier.client().get().retrieve().body(String.class);
        }

        String unknown(Exception e) {
            return "no quote";
        }
    }

    static class Services {
        @Bean
        Provider warehouse() {
            return new Provider("in stock");
        }

        @Bean
        Provider carrier() {
            return new Provider("4.90");
        }
    }

    @Test
    void callsThatAreEachInTimeEndTogetherAtTheDeadline() throws IOException {
        try (App app = Recipes.start(
                "Give a whole request a deadline",
                WebApplicationType.SERVLET,
                Services.class,
                Stock.class,
                Shipping.class,
                Offers.class)) {
            Provider warehouse = app.context.getBean("warehouse", Provider.class);
            Provider carrier = app.context.getBean("carrier", Provider.class);
            assertThat(app.get("/offer").body()).isEqualTo("in stock, 4.90");

            warehouse.hang();
            carrier.hang();
            var response = meanwhile(() -> app.get("/offer"));
            until(() -> warehouse.requests.get() == 2);
            pass(app, Duration.ofMillis(1900));
            warehouse.answer(200, "in stock");
            until(() -> carrier.requests.get() == 2);
            pass(app, Duration.ofMillis(1100));

            assertThat(response.join().statusCode()).isEqualTo(504);
            assertThat(app.breaker("offer").snapshot().failures()).isOne();
            assertThat(app.breaker("shipping").snapshot().failures()).isZero();
            assertThat(app.breaker("shipping").snapshot().ignored()).isOne();
        }
    }
}
