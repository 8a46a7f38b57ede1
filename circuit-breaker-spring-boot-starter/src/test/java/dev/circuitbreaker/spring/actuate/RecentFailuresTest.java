package dev.circuitbreaker.spring.actuate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.Permit;
import dev.circuitbreaker.spring.CircuitProtected;
import dev.circuitbreaker.spring.testing.App;
import dev.circuitbreaker.spring.testing.Backend;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.assertj.core.api.InstanceOfAssertFactories;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.boot.WebApplicationType;
import org.springframework.web.client.HttpServerErrorException;
import org.springframework.web.client.RestClient;
import org.springframework.web.reactive.function.client.WebClient;

class RecentFailuresTest {
    @AutoClose
    private final Backend backend = new Backend();

    static class Prices {
        private final RestClient http;

        Prices(RestClient.Builder builder) {
            http = builder.build();
        }

        @CircuitProtected("prices")
        public String get(String url) {
            return http.get().uri(URI.create(url)).retrieve().body(String.class);
        }
    }

    @Test
    void aFailureHasItsStatusHostAndKeyButNoSecret() {
        try (App app = new App(
                WebApplicationType.SERVLET,
                List.of(Prices.class),
                App.EXPOSED,
                "circuit-breaker.http-clients.enabled=true")) {
            String url = backend.url("secret/500?token=secret");
            assertThatThrownBy(() -> app.bean(Prices.class).get(url)).hasMessageContaining("500");
            assertThatThrownBy(app.bean(WebClient.Builder.class)
                            .build()
                            .get()
                            .uri(backend.url(502))
                            .retrieve()
                            .toBodilessEntity()::block)
                    .hasMessageContaining("502");

            var list = app.get(App.ENDPOINT);
            assertThat(list.body()).doesNotContain("secret");
            assertThat(App.json(list, "$.circuitBreakers.http.recentFailures[*].status"))
                    .isEqualTo(List.of(502, 500));
            assertThat(App.json(list, "$.circuitBreakers.http.recentFailures[*].key"))
                    .isEqualTo(List.of(backend.host(), backend.host()));
            assertThat(App.json(list, "$.circuitBreakers.prices.recentFailures[0]"))
                    .asInstanceOf(InstanceOfAssertFactories.MAP)
                    .containsOnlyKeys("at", "millis", "exception", "status", "host")
                    .containsEntry("host", backend.host())
                    .containsEntry("exception", HttpServerErrorException.InternalServerError.class.getName());
        }
    }

    @Test
    void theLastTwentyAreKeptAndAFifthFailingNeedsAttention() {
        try (App app = new App(WebApplicationType.REACTIVE, List.of(), App.EXPOSED)) {
            CircuitBreaker pay = app.breaker("pay");
            Supplier<Object> attention = () -> App.json(app.get(App.ENDPOINT + "/pay"), "$.condition.attention");
            for (int i = 1; i <= 25; i++) {
                Permit call = pay.acquire();
                app.clock.advance(Duration.ofMillis(i));
                call.failure(new IOException());
                IntStream.range(0, 2).forEach(good -> pay.acquire().success());
                assertThat(attention.get()).as("after %d", i).isEqualTo(i >= 5);
            }
            var view = app.get(App.ENDPOINT + "/pay");
            assertThat(App.json(view, "$.recentFailures[*].millis"))
                    .isEqualTo(IntStream.range(0, 20).mapToObj(i -> 25 - i).toList());
            assertThat(App.json(view, "$.condition.summary")).isEqualTo("20 of the last 60 calls failed");

            IntStream.range(0, 41).forEach(good -> pay.acquire().success());
            assertThat(attention.get()).isEqualTo(false);
        }
    }
}
