package dev.circuitbreaker.spring.fleet;

import static dev.circuitbreaker.core.CircuitState.CLOSED;
import static dev.circuitbreaker.core.CircuitState.HALF_OPEN;
import static dev.circuitbreaker.core.CircuitState.OPEN;
import static dev.circuitbreaker.spring.fleet.Node.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.circuitbreaker.core.Command;
import dev.circuitbreaker.spring.CircuitProtected;
import dev.circuitbreaker.spring.actuate.Fleet;
import dev.circuitbreaker.testsupport.Programs;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.core.io.ClassPathResource;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

@ExtendWith(OutputCaptureExtension.class)
class FleetTest extends Fleets {
    static class Gateway {
        @CircuitProtected(name = "pay", fallbackMethod = "refused")
        public String call() {
            return "called";
        }

        String refused() {
            return "refused";
        }
    }

    static class Eager {
        final String answer;

        Eager(Gateway gateway) {
            answer = gateway.call();
        }
    }

    @Test
    void aHoldReachesRunningInstancesStartingOnesAndLaterBreakers() {
        redis.start();
        Node first = join();
        Node second = join();
        assertThat(first.send("pay", OPEN, HOUR)).isNull();
        assertThat(first.breaker("pay").getState()).isEqualTo(OPEN);
        settle(first, second);
        assertThat(second.breaker("pay").snapshot().reason()).contains("by ada: why \"é\"");

        Node late = join(Eager.class, Gateway.class);
        assertThat(late.context.getBean(Eager.class).answer).isEqualTo("refused");
        assertThat(late.breaker("pay").snapshot().holdTimeLeft().orElseThrow())
                .isBetween(HOUR.minusMinutes(1), HOUR.minusMillis(1));
        late.clock.advance(HOUR);
        await().untilAsserted(() -> assertThat(first.fleet().view(null).counts().get("pay"))
                .isEqualTo(Map.of("CLOSED", 0, "OPEN", 2, "HALF_OPEN", 1)));
        assertThat(late.breaker("pay").getState()).isEqualTo(HALF_OPEN);

        late.close();
        assertThat(first.fleet().view("pay").instances()).hasSize(2);
    }

    @Test
    void oppositeCommandsAtOnceEndInAgreement() {
        redis.start();
        Node first = join();
        Node second = join();
        List<String> names = IntStream.range(0, 30).mapToObj(i -> "race-" + i).toList();
        for (String name : names) {
            CompletableFuture<String> opening = CompletableFuture.supplyAsync(() -> first.send(name, OPEN, null));
            assertThat(second.send(name, CLOSED, null)).isNull();
            assertThat(opening.join()).isNull();
        }
        settle(first, second);
        settle(second, first);
        for (String name : names) {
            assertThat(first.breaker(name).getState())
                    .isEqualTo(second.breaker(name).getState());
            assertThat(redis.cli("HGET", COMMANDS, name))
                    .contains(first.breaker(name).getState().name());
        }
    }

    @Test
    void noCommandIsAppliedTwiceAndALocalOneYieldsToTheNext() {
        redis.start();
        Node first = join();
        first.send("pay", CLOSED, null);
        Node second = join(Gateway.class);
        assertThat(second.breaker("pay").snapshot().history()).isEmpty();

        second.fleet().applyHere(second.breaker("pay"), new Command(OPEN, null, null, null));
        settle(first, second);
        assertThat(first.breaker("pay").snapshot().history()).hasSize(1);
        assertThat(second.breaker("pay").getState()).isEqualTo(OPEN);

        first.send("pay", CLOSED, null);
        second.awaitState("pay", CLOSED);
    }

    @Test
    void fleetsOnOneRedisKeepApartWhateverTheirNames() {
        redis.start();
        Node shop = join();
        Node odd = keep(new Node(redis, "shop}:commands *"));
        odd.send("{x}:pay", OPEN, null);
        shop.send("pay", OPEN, null);
        Node again = join();
        assertThat(again.breaker("{x}:pay").getState()).isEqualTo(CLOSED);
        assertThat(again.breaker("pay").getState()).isEqualTo(OPEN);
        assertThat(redis.cli("KEYS", "*").lines()).allMatch(key -> key.matches("circuit-breaker:\\{[^{}:]+}:[a-z]+"));
    }

    @Test
    void readsVersion1AndSkipsWhatItCannotRead(CapturedOutput log) throws IOException {
        redis.start();
        long now = Long.parseLong(redis.cli("TIME").lines().findFirst().orElseThrow()) * 1000;
        new ClassPathResource("fleet-version-1.txt")
                .getContentAsString(StandardCharsets.UTF_8)
                .lines()
                .map(line -> line.split(" ", 3))
                .forEach(field -> redis.cli("HSET", field[0], field[1], field[2]));
        Map<String, String> bad = Map.of(
                "torn", "{\"v\":1,\"se",
                "newer", "{\"v\":2,\"seq\":1,\"at\":1,\"state\":\"OPEN\"}",
                "typed", "{\"v\":1,\"seq\":1,\"at\":1,\"state\":{\"@class\":\"java.net.URL\"}}",
                "a/b", "{\"v\":1,\"seq\":1,\"at\":1,\"state\":\"OPEN\"}");
        bad.forEach((name, json) -> redis.cli("HSET", COMMANDS, name, json));
        redis.cli("HSET", "circuit-breaker:{shop}:instances", "torn", "[", "dead", "{}");
        redis.cli(
                "ZADD",
                "circuit-breaker:{shop}:alive",
                "" + (now + 60_000),
                "7@shop-1/0a1b2c3d",
                "" + (now + 60_000),
                "torn",
                "1",
                "dead");

        Node node = join();
        assertThat(node.breaker("forced").snapshot().reason()).isEqualTo("forced open by ada: recall");
        assertThat(node.breaker("held").snapshot().holdTimeLeft()).contains(HOUR);
        assertThat(List.of("ended", "closed", "newer"))
                .allMatch(name -> node.breaker(name).snapshot().history().isEmpty());
        redis.cli("HSET", COMMANDS, "fresh", "{\"v\":1,\"seq\":1,\"at\":1,\"state\":\"OPEN\"}");
        node.awaitState("fresh", OPEN);
        node.fleet().view(null);
        assertThat(node.fleet().view("forced").instances())
                .contains(new Fleet.Instance("7@shop-1", "OPEN", false, null, null, null));

        assertThat(log.getAll().lines().filter(line -> line.contains("Skipping")))
                .hasSize(2)
                .first()
                .asString()
                .contains(bad.keySet());
        bad.forEach(
                (name, json) -> assertThat(redis.cli("HGET", COMMANDS, name)).isEqualTo(json));
        assertThat(redis.cli("HEXISTS", "circuit-breaker:{shop}:instances", "dead"))
                .isEqualTo("0");
        assertThat(Long.valueOf(redis.cli("PTTL", "circuit-breaker:{shop}:instances")))
                .isPositive();
    }

    @Test
    void worksOnRedisCluster(@TempDir Path folder) {
        redis.start(
                "--cluster-enabled",
                "yes",
                "--cluster-port",
                "" + Programs.freePort(),
                "--cluster-announce-ip",
                "127.0.0.1",
                "--dir",
                folder.toString());
        redis.cli("CLUSTER", "ADDSLOTSRANGE", "0", "16383");
        await().until(() -> redis.cli("CLUSTER", "INFO").contains("cluster_state:ok"));
        Node node = keep(new Node(
                new LettuceConnectionFactory(new RedisClusterConfiguration(List.of("127.0.0.1:" + redis.port))),
                Node.QUICK,
                Map.of()));
        node.awaitConnected(true);
        assertThat(node.send("pay", OPEN, HOUR)).isNull();
        await().untilAsserted(() -> assertThat(node.fleet().view(null).counts().get("pay"))
                .isNotNull()
                .containsEntry("OPEN", 1));
    }
}
