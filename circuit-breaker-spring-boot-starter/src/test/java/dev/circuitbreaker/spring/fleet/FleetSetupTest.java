package dev.circuitbreaker.spring.fleet;

import static dev.circuitbreaker.spring.fleet.Node.await;
import static org.assertj.core.api.Assertions.assertThat;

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
        for (String wait : List.of("0", "-1s", "601", "soon")) {
            assertStops(
                    runner.withPropertyValues(FleetName.KEY + "=shop", "circuit-breaker.fleet.start-wait=" + wait),
                    "circuit-breaker.fleet.start-wait");
        }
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
            // The record from before the port was known is gone, or there would be three.
            assertThat(App.json(app.get(PAY), "instances[0].id"))
                    .isEqualTo(App.json(app.get(App.ENDPOINT), "fleet.instance"))
                    .isEqualTo(App.json(app.get(App.ENDPOINT), "instance"))
                    .asString()
                    .endsWith(":" + app.context.getEnvironment().getProperty("local.server.port"));
            assertThat(App.json(app.get(PAY), "holdScope")).isEqualTo("instance");
            assertThat(App.json(app.get(PAY), "fleetHolds")).isEqualTo(Map.of("CLOSED", 0, "OPEN", 1));

            assertThat(App.json(app.post(PAY, "{'state': 'open'}"), "scope")).isEqualTo("fleet");
            other.awaitState("pay", CircuitState.OPEN);
            assertThat(App.json(app.get(PAY), "holdScope")).isEqualTo("fleet");
            assertThat(App.json(app.get(App.ENDPOINT), "fleet.holdsRead")).isEqualTo(true);

            redis.close();
            assertThat(app.post(PAY, "{'state': 'closed'}").body())
                    .contains("\"scope\":\"instance\"", "\"warning\"", "\"state\":\"CLOSED\"");
            assertThat(App.json(app.get(App.ENDPOINT), "fleet.connected")).isEqualTo(false);
        }
    }
}
