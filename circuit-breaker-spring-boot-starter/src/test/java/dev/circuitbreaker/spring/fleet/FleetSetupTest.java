package dev.circuitbreaker.spring.fleet;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.spring.actuate.Fleet;
import dev.circuitbreaker.spring.testing.App;
import dev.circuitbreaker.spring.testing.Contexts;
import dev.circuitbreaker.testsupport.Redis;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.test.context.FilteredClassLoader;

class FleetSetupTest extends Contexts {
    private static final String PAY = App.ENDPOINT + "/pay";

    @Test
    void mistakesStopStartUp() {
        runner.run(context -> assertThat(context).doesNotHaveBean(Fleet.class));
        assertStops(runner.withPropertyValues(FleetName.KEY + "="), "not blank");
        assertStops(runner.withPropertyValues(FleetName.KEY + "=shop"), "RedisConnectionFactory");
        assertStops(
                runner.withPropertyValues(FleetName.KEY + "=shop")
                        .withClassLoader(new FilteredClassLoader("org.springframework.data.redis")),
                "not on the class path",
                "spring-boot-starter-data-redis");
    }

    @Test
    void theEndpointSaysHowFarACommandReached() {
        try (Redis redis = new Redis().start();
                Node other = new Node(redis, "shop");
                App app = new App(
                        WebApplicationType.REACTIVE,
                        List.of(),
                        App.EXPOSED,
                        App.WRITABLE,
                        "test.with=redis",
                        FleetName.KEY + "=shop",
                        "spring.data.redis.host=127.0.0.1",
                        "spring.data.redis.port=" + redis.port)) {
            app.breaker("pay");
            other.breaker("pay");
            assertThat(app.post(PAY, "{'state': 'open', 'scope': 'world'}").body())
                    .contains("scope must be");
            assertThat(App.json(app.post(PAY, "{'state': 'open', 'scope': 'Instance'}"), "scope"))
                    .isEqualTo("instance");
            await().ignoreExceptions()
                    .untilAsserted(() -> assertThat(App.json(app.get(App.ENDPOINT), "circuitBreakers.pay.fleet"))
                            .isEqualTo(Map.of("CLOSED", 1, "OPEN", 1, "HALF_OPEN", 0)));
            assertThat(App.json(app.get(PAY), "instances[0].id"))
                    .isEqualTo(App.json(app.get(App.ENDPOINT), "fleet.instance"));

            assertThat(App.json(app.post(PAY, "{'state': 'open'}"), "scope")).isEqualTo("fleet");
            other.awaitState("pay", CircuitState.OPEN);

            redis.close();
            assertThat(app.post(PAY, "{'state': 'closed'}").body())
                    .contains("\"scope\":\"instance\"", "\"warning\"", "\"state\":\"CLOSED\"");
            assertThat(App.json(app.get(App.ENDPOINT), "fleet.connected")).isEqualTo(false);
        }
    }
}
