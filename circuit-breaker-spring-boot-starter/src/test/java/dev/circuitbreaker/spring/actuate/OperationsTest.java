package dev.circuitbreaker.spring.actuate;

import static dev.circuitbreaker.spring.testing.App.ENDPOINT;
import static dev.circuitbreaker.spring.testing.App.json;
import static org.assertj.core.api.Assertions.assertThat;

import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.core.StateChange;
import dev.circuitbreaker.spring.testing.App;
import io.micrometer.core.instrument.MeterRegistry;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.cloud.context.environment.EnvironmentChangeEvent;
import org.springframework.context.event.EventListener;

@ExtendWith(OutputCaptureExtension.class)
class OperationsTest {
    private static final String SHOP = ENDPOINT + "/shop";

    static class Events {
        final List<CircuitState> heard = new CopyOnWriteArrayList<>();

        @EventListener
        void on(StateChange change) {
            heard.add(change.to());
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"SERVLET", "REACTIVE"})
    void holdsHistoryEventsAndHealth(WebApplicationType type, CapturedOutput output) {
        try (App app = new App(
                type,
                List.of(Events.class),
                App.EXPOSED,
                App.WRITABLE,
                "circuit-breaker.services.shop.mode=Observe",
                "management.endpoint.health.show-details=always")) {
            Map<String, String> bad = Map.of(
                    "'duration': 'soon'",
                    "duration",
                    "'duration': '0s'",
                    "duration",
                    "'duration': '-5m'",
                    "duration",
                    "'duration': '31d'",
                    "duration",
                    "'duration': ''",
                    "duration",
                    "'duration': '99999999999999999999d'",
                    "duration",
                    "'reason': '" + "x".repeat(501) + "'",
                    "reason");
            bad.forEach((field, name) -> {
                HttpResponse<String> answer = app.post(SHOP, "{'state': 'open', " + field + "}");
                assertThat(answer.statusCode()).isEqualTo(400);
                assertThat(json(answer, "$.error")).asString().startsWith(name + " must be");
            });
            assertThat(json(app.get(SHOP), "$.history")).isEqualTo(List.of());

            for (String duration : List.of("'10m'", "'PT10M'", "600")) {
                HttpResponse<String> held =
                        app.post(SHOP, "{'state': 'open', 'duration': " + duration + ", 'reason': 'two\\nlines'}");
                assertThat(json(held, "$.holdSecondsLeft")).isEqualTo(600);
                assertThat(json(held, "$.history[0].reason"))
                        .isEqualTo("held open until " + json(held, "$.heldUntil") + ": two\nlines");
            }
            assertThat(output.getAll()).containsPattern("stays OPEN: held open until \\S+: two lines");
            HttpResponse<String> health = app.get("/actuator/health/circuitBreakers");
            assertThat(List.of(json(health, "$.status"), json(health, "$.details.shop")))
                    .containsExactly("UP", "OPEN");

            app.clock.advance(Duration.ofMinutes(10));
            IntStream.range(0, 4).forEach(i -> app.breaker("shop").tryAcquire());
            assertThat(List.of(json(app.get(SHOP), "$.mode"), json(app.get(SHOP), "$.calls.wouldReject")))
                    .containsExactly("observe", 1);
            MeterRegistry meters = app.bean(MeterRegistry.class);
            assertThat(meters.get("circuit.breaker.observing").gauge().value()).isEqualTo(1);
            assertThat(meters.get("circuit.breaker.calls")
                            .tag("outcome", "would_reject")
                            .functionCounter()
                            .count())
                    .isEqualTo(1);
            assertThat(app.bean(Events.class).heard).containsExactly(CircuitState.OPEN, CircuitState.HALF_OPEN);

            assertThat(app.get(ENDPOINT, "Accept", "text/html,application/xhtml+xml,*/*;q=0.8")
                            .body())
                    .startsWith("<!DOCTYPE html>");
            assertThat(Stream.of("*/*", "application/json")
                            .map(accept -> app.get(ENDPOINT, "Accept", accept).body()))
                    .allMatch(body -> body.startsWith("{"));
        }
    }

    @Test
    void aRefreshAppliesGoodSettingsAndOnlyLogsBadOnes(CapturedOutput output) {
        try (App app = new App(
                WebApplicationType.NONE,
                List.of(),
                "circuit-breaker.services.shop.failure-threshold=2",
                "test.with=springframework.cloud")) {
            Consumer<String[]> refresh = properties -> {
                TestPropertyValues.of(properties).applyTo(app.context);
                app.context.publishEvent(new EnvironmentChangeEvent(app.context, Set.of("circuit-breaker")));
            };
            app.breaker("shop").forceOpen();
            app.breaker("coded").reconfigure(CircuitBreakerConfig.lenient());
            refresh.accept(new String[] {"circuit-breaker.services.shop.failure-threshold=7"});
            assertThat(app.breaker("shop").getConfig().failureThreshold()).isEqualTo(7);
            assertThat(app.breaker("shop").snapshot().forced()).isTrue();
            assertThat(app.breaker("coded").getConfig()).isEqualTo(CircuitBreakerConfig.lenient());

            refresh.accept(new String[] {
                "circuit-breaker.services.shop.failure-threshold=9", "circuit-breaker.services.new.open-timeout=0"
            });
            assertThat(app.breaker("shop").getConfig().failureThreshold()).isEqualTo(7);
            assertThat(app.breaker("new").getConfig()).isEqualTo(CircuitBreakerConfig.defaults());
            assertThat(output.getAll()).contains("keep their settings", "services.new.open-timeout");
        }
    }
}
