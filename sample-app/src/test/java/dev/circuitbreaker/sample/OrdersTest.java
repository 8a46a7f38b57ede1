package dev.circuitbreaker.sample;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class OrdersTest {
    @Test
    void aHungDatabaseIsA504AndThenA503WhileOtherRoutesAnswer() {
        try (Shop shop = new Shop()) {
            assertThat(shop.send("POST", "/orders", "").body()).isEqualTo("{\"order\":1}");
            shop.send("PUT", "/database/hung", "");
            assertThat(eightOrders(shop)).contains(504).isSubsetOf(504, 503);
            await().atMost(Duration.ofSeconds(20)).until(() -> {
                shop.advance(Duration.ofSeconds(2));
                return eightOrders(shop).contains(503);
            });
            assertThat(shop.pay(1999).statusCode()).isEqualTo(200);
            assertThat(shop.get("/actuator/health").statusCode()).isEqualTo(200);

            shop.send("PUT", "/database/up", "");
            shop.advance(Duration.ofSeconds(15));
            assertThat(shop.send("POST", "/orders", "").body()).isEqualTo("{\"order\":2}");
        }
    }

    private static List<Integer> eightOrders(Shop shop) {
        var waiting = Stream.generate(() -> shop.start("POST", "/orders", ""))
                .limit(8)
                .toList();
        return waiting.stream().map(call -> call.join().statusCode()).toList();
    }
}
