package dev.circuitbreaker.spring.actuate;

import static dev.circuitbreaker.spring.testing.App.ENDPOINT;
import static dev.circuitbreaker.spring.testing.App.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.InstanceOfAssertFactories.MAP;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerException;
import dev.circuitbreaker.core.CircuitBreakerRegistry;
import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.spring.CircuitProtected;
import dev.circuitbreaker.spring.testing.App;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.bind.annotation.RestControllerAdvice;
import org.springframework.web.server.ResponseStatusException;

@ExtendWith(OutputCaptureExtension.class)
class EndpointTest {
    @RestController
    static class Front {
        @GetMapping("/call")
        @CircuitProtected("secret-service")
        public String call() {
            throw new IllegalStateException("password");
        }
    }

    @RestControllerAdvice
    static class OwnHandler {
        @ExceptionHandler
        ResponseEntity<String> handle(Exception e) {
            return ResponseEntity.status(418).body("own");
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"SERVLET", "REACTIVE"})
    void showsForcesAndRefuses(WebApplicationType type, CapturedOutput output) {
        String one = ENDPOINT + "/secret-service";
        try (App app = new App(type, List.of(Front.class), App.EXPOSED, App.WRITABLE)) {
            app.breaker("api.example.com:443");
            assertThat(Stream.generate(() -> app.get("/call").statusCode()).limit(5))
                    .containsOnly(500);
            app.clock.advance(Duration.ofMillis(9_500));

            HttpResponse<String> refused = app.get("/call");
            assertThat(refused.statusCode()).isEqualTo(503);
            assertThat(refused.headers().firstValue("Retry-After")).hasValue("21");
            assertThat(refused.headers().firstValue("Content-Type")).hasValue("application/problem+json");
            assertThat(refused.body()).doesNotContain("secret");

            HttpResponse<String> all = app.get(ENDPOINT);
            assertThat(all.body())
                    .containsSubsequence("api.example.com:443", "secret-service")
                    .doesNotContain("password", "config", "null");
            assertThat(json(all, "$.circuitBreakers.secret-service"))
                    .asInstanceOf(MAP)
                    .containsEntry("state", "OPEN")
                    .containsEntry("reason", "5 failures in a row")
                    .containsEntry("retryAfterSeconds", 21)
                    .containsEntry("waiting", 0)
                    .containsEntry("forced", false)
                    .containsEntry("lastFailure", "java.lang.IllegalStateException")
                    .containsEntry(
                            "calls",
                            Map.of(
                                    "success",
                                    0,
                                    "failure",
                                    5,
                                    "ignored",
                                    0,
                                    "rejected",
                                    1,
                                    "wouldReject",
                                    0,
                                    "retried",
                                    0));
            assertThat(json(app.get(ENDPOINT + "/api.example.com:443"), "$.config.open-timeout"))
                    .isEqualTo("30s");

            app.clock.advance(Duration.ofSeconds(21));
            MeterRegistry meters = app.bean(MeterRegistry.class);
            for (int i = 0; i < 5; i++) {
                assertThat(meters.get("circuit.breaker.state")
                                .tags("name", "secret-service", "state", "half_open")
                                .gauge()
                                .value())
                        .isEqualTo(1);
                assertThat(json(app.get(one), "$.state")).isEqualTo("HALF_OPEN");
            }
            assertThat(Stream.generate(app.breaker("secret-service")::tryAcquire)
                            .limit(3))
                    .doesNotContainNull();

            for (String bad : List.of("{'state': 'half_open'}", "{}", "{'state': 5}")) {
                HttpResponse<String> answer = app.post(one, bad);
                assertThat(answer.statusCode()).isEqualTo(400);
                assertThat(answer.body()).contains("'open' or 'closed'");
            }
            assertThat(app.post(one, "{").statusCode()).isEqualTo(400);
            assertThat(app.post(ENDPOINT + "/nobody", "{'state': 'open'}").statusCode())
                    .isEqualTo(404);
            assertThat(app.get(ENDPOINT + "/nobody").statusCode()).isEqualTo(404);
            assertThat(json(app.get(one), "$.state")).isEqualTo("HALF_OPEN");

            assertThat(json(app.post(one, "{'state': 'oPen'}"), "$.forced")).isEqualTo(true);
            assertThat(app.get("/call").headers().firstValue("Retry-After")).isEmpty();
            assertThat(json(app.post(one, "{'state': 'CLOSED'}"), "$.state")).isEqualTo("CLOSED");
            assertThat(output.getAll()).doesNotContain("is read-only");
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"SERVLET", "REACTIVE"})
    void aFormFromAnotherSiteForcesNothing(WebApplicationType type) {
        try (App app = new App(type, List.of(Front.class), App.EXPOSED, App.WRITABLE)) {
            URI target = URI.create(app.url(ENDPOINT + "/secret-service?state=open"));
            for (String body : List.of("", "state=open", "{\"state\": \"open\"}")) {
                HttpRequest.Builder form =
                        HttpRequest.newBuilder(target).POST(HttpRequest.BodyPublishers.ofString(body));
                assertThat(App.send(form).statusCode()).isEqualTo(415);
                for (String contentType :
                        List.of("application/x-www-form-urlencoded", "text/plain", "multipart/form-data; boundary=x")) {
                    assertThat(App.send(form, "Content-Type", contentType).statusCode())
                            .isGreaterThanOrEqualTo(400);
                }
            }
            assertThat(app.breaker("secret-service").getState()).isEqualTo(CircuitState.CLOSED);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"SERVLET", "REACTIVE"})
    void isReadOnlyByDefault(WebApplicationType type, CapturedOutput output) {
        try (App app = new App(type, List.of(Front.class), App.EXPOSED)) {
            assertThat(app.post(ENDPOINT + "/secret-service", "{'state': 'open'}")
                            .statusCode())
                    .isEqualTo(405);
            assertThat(output.getAll()).containsOnlyOnce(App.WRITABLE);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"SERVLET", "REACTIVE"})
    void theApplicationsOwnHandlerComesFirst(WebApplicationType type) {
        try (App app = new App(type, List.of(Front.class, OwnHandler.class))) {
            app.breaker("secret-service").forceOpen();
            assertThat(app.get("/call").body()).isEqualTo("own");
        }
    }

    @Test
    void showsTheRateAndKeepsKeysToOneEntry() {
        try (App app = new App(
                WebApplicationType.SERVLET,
                List.of(),
                App.EXPOSED,
                "circuit-breaker.defaults.failure-rate-threshold=50",
                "circuit-breaker.defaults.minimum-calls=3")) {
            CircuitBreaker shop = app.breaker("shop");
            shop.tryAcquire().failure(new IOException());
            assertThat(json(app.get(ENDPOINT + "/shop"), "$.window"))
                    .isEqualTo(Map.of("calls", 1, "tooFewCalls", true));
            shop.tryAcquire().success();
            shop.tryAcquire().success();
            assertThat(json(app.get(ENDPOINT + "/shop"), "$.window.failureRate"))
                    .isEqualTo(33.3);

            CircuitBreakerRegistry registry = app.bean(CircuitBreakerRegistry.class);
            IntStream.range(0, 150).forEach(i -> registry.get("shop", "\"<" + i).forceOpen());
            registry.get("shop", "fine");
            HttpResponse<String> detail = app.get(ENDPOINT + "/shop");
            assertThat(json(detail, "$.keys")).isEqualTo(Map.of("CLOSED", 1, "OPEN", 150, "HALF_OPEN", 0));
            assertThat(json(detail, "$.keysNotClosed.length()")).isEqualTo(100);
            assertThat(json(detail, "$.keysNotClosed[0].key")).isEqualTo("\"<0");
            MeterRegistry meters = app.bean(MeterRegistry.class);
            assertThat(meters.get("circuit.breaker.keys").gauges())
                    .extracting(Gauge::value)
                    .containsExactlyInAnyOrder(1.0, 150.0, 0.0);
        }
    }

    @RestController
    static class Choosy {
        @GetMapping("/choose")
        @CircuitProtected(name = "shop", fallbackMethod = "busy")
        public String call(@RequestParam boolean own) {
            return "ok";
        }

        @SuppressWarnings({"unused", "DoNotCallSuggester"})
        String busy(boolean own, CircuitBreakerException refusal) {
            throw own
                    ? new ResponseStatusException(HttpStatus.TOO_MANY_REQUESTS, "busy", refusal)
                    : new IllegalStateException(refusal);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"SERVLET", "REACTIVE"})
    void aWrappedRefusalIsA503UnlessTheWrapperHasAStatus(WebApplicationType type) {
        try (App app = new App(type, List.of(Choosy.class))) {
            app.breaker("shop").forceOpen();
            assertThat(app.get("/choose?own=true").statusCode()).isEqualTo(429);
            assertThat(app.get("/choose?own=false").statusCode()).isEqualTo(503);
        }
    }
}
