package dev.circuitbreaker.spring.actuate;

import static dev.circuitbreaker.spring.testing.App.json;
import static org.assertj.core.api.Assertions.assertThat;

import dev.circuitbreaker.core.CircuitBreakerRegistry;
import dev.circuitbreaker.core.Permit;
import dev.circuitbreaker.spring.CircuitProtected;
import dev.circuitbreaker.spring.testing.App;
import io.micrometer.core.instrument.MeterRegistry;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.cloud.context.environment.EnvironmentChangeEvent;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** What callers and operators see of a limit. */
class LimitViewTest {
    private static final String SHOP = App.ENDPOINT + "/shop";

    @RestController
    static class Shop {
        @GetMapping("/shop")
        @CircuitProtected("shop")
        public String get() {
            return "real";
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"SERVLET", "REACTIVE"})
    void aFullBreakerAnswers503AndShowsItsLimit(WebApplicationType type) {
        try (App app = new App(
                type, List.of(Shop.class), App.EXPOSED, "circuit-breaker.services.shop.max-concurrent-calls=1")) {
            Permit onlySlot = app.breaker("shop").acquire();
            HttpResponse<String> refused = app.get("/shop");
            assertThat(refused.statusCode()).isEqualTo(503);
            assertThat(refused.headers().firstValue("Retry-After")).isEmpty();

            app.bean(CircuitBreakerRegistry.class).get("shop", "tenant").forceOpen();
            HttpResponse<String> view = app.get(SHOP);
            assertThat(Stream.of(
                                    "state",
                                    "limit",
                                    "running",
                                    "calls.rejected",
                                    "keysNotClosed[0].limit",
                                    "keysNotClosed[0].running",
                                    "config.max-concurrent-calls")
                            .map(field -> json(view, field)))
                    .containsExactly("CLOSED", 1, 1, 1, 1, 0, 1);

            onlySlot.success();
            assertThat(app.get("/shop").body()).isEqualTo("real");
        }
    }

    @Test
    void aRefreshAddsChangesAndRemovesALimitWithItsFieldsAndGauges() {
        try (App app = new App(
                WebApplicationType.SERVLET, List.of(Shop.class), App.EXPOSED, "test.with=springframework.cloud")) {
            MeterRegistry meters = app.bean(MeterRegistry.class);
            Consumer<String> refresh = calls -> {
                TestPropertyValues.of("circuit-breaker.services.shop.max-concurrent-calls=" + calls)
                        .applyTo(app.context);
                app.context.publishEvent(new EnvironmentChangeEvent(app.context, Set.of("circuit-breaker")));
            };
            assertThat(meters.find("circuit.breaker.limit").gauges()).isEmpty();

            refresh.accept("1");
            Permit running = app.breaker("shop").acquire();
            assertThat(app.get("/shop").statusCode()).isEqualTo(503);

            refresh.accept("2");
            assertThat(meters.get("circuit.breaker.limit").gauge().value()).isEqualTo(2);
            assertThat(meters.get("circuit.breaker.running").gauge().value()).isEqualTo(1);
            assertThat(app.get("/shop").body()).isEqualTo("real");
            running.success();

            app.context.getEnvironment().getPropertySources().remove("test");
            app.context.publishEvent(new EnvironmentChangeEvent(app.context, Set.of("circuit-breaker")));
            assertThat(meters.find("circuit.breaker.limit").gauges()).isEmpty();
            assertThat(app.get(SHOP).body()).doesNotContain("limit", "running");
        }
    }
}
