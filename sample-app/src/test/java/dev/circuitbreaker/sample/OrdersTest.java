package dev.circuitbreaker.sample;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class OrdersTest {
    @Test
    void aHungDatabaseIsA504AndThenA503WhileOtherRoutesAnswer() {
        try (Shop shop = new Shop()) {
            assertThat(shop.send("POST", "/orders", "").body()).isEqualTo("{\"order\":1}");
            shop.send("PUT", "/database/hung", "");
            assertThat(Stream.generate(() -> {
                                shop.advance(Duration.ofSeconds(2));
                                return shop.send("POST", "/orders", "").statusCode();
                            })
                            .limit(8)
                            .takeWhile(status -> status != 503)
                            .toList())
                    .hasSizeBetween(1, 7)
                    .containsOnly(504);
            assertThat(shop.pay(1999).statusCode()).isEqualTo(200);
            assertThat(shop.get("/actuator/health").statusCode()).isEqualTo(200);

            shop.send("PUT", "/database/up", "");
            shop.advance(Duration.ofSeconds(15));
            assertThat(shop.send("POST", "/orders", "").body()).isEqualTo("{\"order\":2}");
        }
    }
}
