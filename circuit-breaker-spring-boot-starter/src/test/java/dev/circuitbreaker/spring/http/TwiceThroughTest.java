package dev.circuitbreaker.spring.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.circuitbreaker.core.CircuitBreakerSnapshot;
import dev.circuitbreaker.spring.CircuitProtected;
import dev.circuitbreaker.spring.testing.App;
import dev.circuitbreaker.spring.testing.Backend;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.web.client.RestClient;
import org.springframework.web.reactive.function.client.WebClient;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** An annotated method around a client whose host is listed under the same name. */
class TwiceThroughTest {
    @AutoClose
    private final Backend backend = new Backend();

    static class Payments {
        private final RestClient rest;
        private final WebClient web;

        Payments(RestClient.Builder rest, WebClient.Builder web) {
            this.rest = rest.build();
            this.web = web.build();
        }

        @CircuitProtected("payments")
        public String blocking(String url) {
            return rest.get().uri(url).retrieve().body(String.class);
        }

        @CircuitProtected("payments")
        public CompletableFuture<String> future(String url) {
            return send(url).toFuture();
        }

        @CircuitProtected("payments")
        public Mono<String> onAnotherThread(String url) {
            return send(url).subscribeOn(Schedulers.parallel());
        }

        private Mono<String> send(String url) {
            return web.get().uri(url).retrieve().bodyToMono(String.class);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"blocking", "future", "mono"})
    void eachRequestCountsOnceAndTakesOneSlot(String style) {
        try (App app = new App(
                WebApplicationType.NONE,
                List.of(Payments.class),
                "circuit-breaker.http-clients.enabled=true",
                "circuit-breaker.services.payments.max-concurrent-calls=1",
                "circuit-breaker.services.payments.hosts=" + backend.host())) {
            Payments payments = app.bean(Payments.class);
            UnaryOperator<String> call = switch (style) {
                case "blocking" -> payments::blocking;
                case "future" -> url -> payments.future(url).join();
                default -> url -> payments.onAnotherThread(url).block();
            };
            assertThat(call.apply(backend.url(200))).isEqualTo("body 200");
            for (int i = 0; i < 8; i++) {
                assertThatThrownBy(() -> call.apply(backend.url(500))).isInstanceOf(RuntimeException.class);
            }

            assertThat(backend.requests).hasValue(1 + 5);
            CircuitBreakerSnapshot seen = app.breaker("payments").snapshot();
            assertThat(List.of(seen.successes(), seen.failures(), seen.rejected()))
                    .containsExactly(1L, 5L, 3L);
        }
    }
}
