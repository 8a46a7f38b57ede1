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
            var waiting = Stream.generate(() -> shop.start("POST", "/orders", ""))
                    .limit(8)
                    .toList();
            assertThat(shop.pay(1999).statusCode()).isEqualTo(200);
            assertThat(waiting)
                    .extracting(call -> call.join().statusCode())
                    .contains(504)
                    .isSubsetOf(504, 503);
            assertThat(shop.send("POST", "/orders", "").statusCode()).isEqualTo(503);
            assertThat(shop.get("/actuator/health").statusCode()).isEqualTo(200);

            shop.send("PUT", "/database/up", "");
            shop.advance(Duration.ofSeconds(10));
            assertThat(shop.send("POST", "/orders", "").body()).isEqualTo("{\"order\":2}");
        }
    }
}
