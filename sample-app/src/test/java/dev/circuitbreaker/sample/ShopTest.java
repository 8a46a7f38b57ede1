package dev.circuitbreaker.sample;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.circuitbreaker.core.ManualTicker;
import dev.circuitbreaker.spring.test.AutoConfigureCircuitBreakers;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.context.ConfigurableApplicationContext;

@SpringBootTest(
        webEnvironment = SpringBootTest.WebEnvironment.RANDOM_PORT,
        properties = {"server.shutdown=immediate", "management.prometheus.metrics.export.enabled=true"})
@AutoConfigureCircuitBreakers
class ShopTest {
    private final Shop shop;

    ShopTest(@Autowired ConfigurableApplicationContext context, @Autowired ManualTicker ticker) {
        shop = new Shop(context, ticker);
    }

    @BeforeEach
    void reset() {
        shop.gateway("up");
    }

    private void force(String name, String state) {
        assertThat(shop.send("POST", "/actuator/circuitbreakers/" + name, "{\"state\": \"" + state + "\"}")
                        .statusCode())
                .isEqualTo(200);
    }

    private List<Integer> pay(int times, long amount) {
        return Stream.generate(() -> shop.pay(amount).statusCode()).limit(times).toList();
    }

    @Test
    void opensFallsBackAndRecovers() {
        assertThat(shop.pay(1999).body()).contains("CHARGED");
        shop.gateway("down");
        assertThat(pay(5, 1999)).containsExactly(502, 502, 502, 202, 202);
        assertThat(shop.pay(1999).body()).contains("DEFERRED");
        assertThat(shop.get("/actuator/prometheus").body())
                .contains("circuit_breaker_state{name=\"payment-gateway\",state=\"open\"} 1");

        shop.gateway("up");
        shop.advance(Duration.ofSeconds(10));
        assertThat(pay(2, 1999)).containsOnly(200);
        assertThat(shop.breaker("payment-gateway", "state")).isEqualTo("CLOSED");
    }

    @Test
    void anExportPausesInAnOutageAndCarriesOn() {
        assertThat(shop.send("POST", "/export?rows=0", "").statusCode()).isEqualTo(400);
        assertThat(shop.get("/export").body()).contains("NOT_STARTED");
        shop.gateway("down");
        assertThat(shop.send("POST", "/export?rows=3", "").statusCode()).isEqualTo(202);
        await().until(() -> shop.breaker("payment-gateway", "waiting").equals(1));
        // One item's repeats open nothing, so customers have to. The export counts as waiting through every probe.
        assertThat(pay(5, 1999)).contains(502);
        assertThat(shop.pay(1999).body()).contains("DEFERRED");
        int failures = (Integer) shop.breaker("payment-gateway", "calls.failure");
        // Just the open timeout. The export probes from then on, and any more time would make a probe slow.
        shop.advance(Duration.ofSeconds(10));
        await().pollInterval(Duration.ofMillis(1)).until(() -> {
            assertThat(shop.breaker("payment-gateway", "waiting")).isEqualTo(1);
            return (Integer) shop.breaker("payment-gateway", "calls.failure") > failures + 10;
        });
        assertThat(shop.get("/actuator/prometheus").body())
                .contains("circuit_breaker_waiting{name=\"payment-gateway\"} 1");
        assertThat(shop.get("/export").body()).contains("RUNNING", "\"sent\":0");
        assertThat(shop.send("POST", "/export", "").statusCode()).isEqualTo(409);

        shop.gateway("up");
        await().untilAsserted(() -> assertThat(shop.get("/export").body()).contains("DONE", "\"sent\":3"));
        assertThat(shop.breaker("payment-gateway", "waiting")).isEqualTo(0);
        assertThat(shop.breaker("payment-gateway", "state")).isEqualTo("CLOSED");
    }

    @Test
    void canBeForcedBothWays() {
        force("payment-gateway", "OPEN");
        assertThat(pay(1, 1999)).containsExactly(202);
        force("payment-gateway", "closed");
        assertThat(pay(1, 1999)).containsExactly(200);
    }

    @Test
    void declinedPaymentsNeverOpenIt() {
        assertThat(pay(10, 500_000)).containsOnly(402);
    }

    @Test
    void aBadBodyIsA400() {
        assertThat(List.of(
                        "",
                        "{",
                        "{}",
                        "{\"orderId\": \"o\", \"amount\": 0}",
                        "{\"orderId\": \"o\", \"amount\": 19.99}",
                        "{\"amount\": 5}"))
                .allSatisfy(
                        body -> assertThat(shop.send("POST", "/payments", body).statusCode())
                                .isEqualTo(400));
    }

    @Test
    void stockHasNoFallbackSoItsRefusalIsA503() {
        assertThat(shop.get("/stock/tea").body()).contains("available");
        shop.gateway("down");
        assertThat(Stream.generate(() -> shop.get("/stock/tea").statusCode()).limit(4))
                .containsExactly(502, 502, 502, 503);
        assertThat(shop.get("/stock/tea").headers().firstValue("Retry-After")).hasValue("15");
    }

    @Test
    void eachWarehouseHasItsOwnBreaker() {
        shop.gateway("down");
        assertThat(Stream.generate(() -> shop.get("/stock/tea?warehouse=north").statusCode())
                        .limit(4))
                .endsWith(503);
        shop.gateway("up");
        assertThat(shop.get("/stock/tea?warehouse=south").statusCode()).isEqualTo(200);
    }

    @Test
    void aSlowGatewayOpensItBeforeTheFirstTimeout() {
        shop.gateway("slow");
        var waiting = Stream.generate(() -> shop.start("POST", "/payments", "{\"orderId\": \"o\", \"amount\": 5}"))
                .limit(8)
                .toList();
        await().until(() -> {
            shop.advance(Duration.ofSeconds(1));
            return shop.breaker("payment-gateway", "state").equals("OPEN");
        });
        assertThat(shop.breaker("payment-gateway", "lastFailure")).isEqualTo("slow call");
        assertThat(pay(1, 1999)).containsExactly(202);
        assertThat(waiting)
                .extracting(call -> call.join().statusCode())
                .contains(502)
                .isSubsetOf(502, 202);
    }

    @Test
    void reviewsOpenAndCloseWithNoThresholds() {
        shop.gateway("down");
        assertThat(Stream.generate(() -> shop.get("/reviews/tea").statusCode()).limit(100))
                .containsOnly(204);
        assertThat(shop.breaker("reviews", "state")).isEqualTo("OPEN");
        shop.gateway("up");
        shop.advance(Duration.ofSeconds(10));
        assertThat(shop.get("/reviews/tea").body()).contains("reviews");
        assertThat(shop.breaker("reviews", "state")).isEqualTo("HALF_OPEN");
        assertThat((Integer) shop.breaker("reviews", "limit")).isPositive();
        for (int second = 0; second < 30; second++) {
            shop.advance(Duration.ofSeconds(1));
            assertThat(shop.get("/reviews/tea").body()).contains("reviews");
        }
        assertThat(shop.breaker("reviews", "state")).isEqualTo("CLOSED");
    }
}
