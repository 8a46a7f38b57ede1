package dev.circuitbreaker.spring.aop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.circuitbreaker.core.CircuitBreakerException;
import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.spring.CircuitBreakerConfigCustomizer;
import dev.circuitbreaker.spring.CircuitProtected;
import dev.circuitbreaker.spring.aop.read.KeyExpression;
import dev.circuitbreaker.spring.setup.SetupException;
import dev.circuitbreaker.spring.testing.Contexts;
import java.lang.reflect.Method;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.function.BiFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.http.HttpHeaders;
import org.springframework.http.ResponseEntity;

class KeysAndResultsTest extends Contexts {
    public record Order(String tenant) {}

    static class Client {
        @CircuitProtected(name = "shop", key = "#tenant")
        public ResponseEntity<String> answer(Object tenant, int status, String retryAfter) {
            return ResponseEntity.status(status)
                    .header(HttpHeaders.RETRY_AFTER, retryAfter)
                    .body("body");
        }

        @CircuitProtected(name = "orders", key = "#p0.tenant.toUpperCase() + '/' + #shard")
        public String place(Order order, int shard) {
            return order == null ? "" : order.tenant;
        }
    }

    private final ApplicationContextRunner shop =
            runner.withBean(Client.class).withPropertyValues("circuit-breaker.defaults.failure-threshold=1");

    @Test
    void aReturned503OpensOneTenantsBreakerAndReachesItsCaller() {
        shop.run(context -> {
            Client client = context.getBean(Client.class);
            assertThat(client.answer(7, 503, "").getBody()).isEqualTo("body");
            assertThatThrownBy(() -> client.answer("7", 200, "")).isInstanceOf(CircuitBreakerException.class);
            client.answer("other", 404, "120");
            client.answer(null, 200, "");
            assertThat(registry(context).getKeys("shop")).containsOnlyKeys("7", "other");
            assertThat(counts(breaker(context, "shop"))).containsExactly(2L, 1L, 0L);
        });
    }

    @Test
    void retryAfterLengthensTheWaitOnlyWhenItMakesSense() {
        String soon = DateTimeFormatter.RFC_1123_DATE_TIME.format(
                ZonedDateTime.now(ZoneOffset.UTC).plusMinutes(5));
        shop.run(context -> {
            BiFunction<Integer, String, Long> wait = (status, header) -> {
                context.getBean(Client.class).answer(status + header, status, header);
                return registry(context)
                        .get("shop", status + header)
                        .snapshot()
                        .retryAfter()
                        .orElseThrow()
                        .toSeconds();
            };
            assertThat(List.of(wait.apply(429, "120"), wait.apply(503, " 120 ")))
                    .containsOnly(120L);
            assertThat(wait.apply(503, soon)).isBetween(240L, 300L);
            assertThat(wait.apply(503, "9".repeat(40))).isEqualTo(600);
            assertThat(List.of(
                            wait.apply(500, "120"),
                            wait.apply(503, "-120"),
                            wait.apply(503, "soon"),
                            wait.apply(503, "Wed, 21 Oct 2015 07:28:00 GMT")))
                    .containsOnly(30L);
        });
    }

    @Test
    void aKeyThatCannotBeEvaluatedUsesTheNamesBreaker() {
        shop.run(context -> {
            context.getBean(Client.class).place(new Order("acme"), 2);
            assertThat(context.getBean(Client.class).place(null, 2)).isEmpty();
            assertThat(registry(context).getKeys("orders")).containsOnlyKeys("ACME/2");
        });
    }

    @Test
    void aCustomizerSetsWhatYamlCannot() {
        shop.withBean(CircuitBreakerConfigCustomizer.class, () -> (name, builder) -> builder.recordResult(name::equals))
                .run(context -> {
                    context.getBean(Client.class).place(new Order("orders"), 1);
                    assertThat(registry(context).get("orders", "ORDERS/1").getState())
                            .isEqualTo(CircuitState.OPEN);
                });
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "#ordr",
                "order",
                "#order +",
                "#p2",
                "#shard = 1",
                "T(System).exit(1)",
                "@bean",
                " ",
                "#order.tenant + #nope"
            })
    void aBadKeyIsAMistake(String key) throws NoSuchMethodException {
        Method place = Client.class.getMethod("place", Order.class, int.class);
        assertThatThrownBy(() -> new KeyExpression(key, place, place))
                .isInstanceOf(SetupException.class)
                .hasMessageContainingAll("Client.place(", key, "#order");
    }

    static class Misspelt {
        @CircuitProtected(key = "#tenat")
        public void call(String tenant) {}
    }

    @Test
    void whichStopsStartUp() {
        assertStops(runner.withBean(Misspelt.class), "no parameter #tenat", "#tenant");
    }
}
