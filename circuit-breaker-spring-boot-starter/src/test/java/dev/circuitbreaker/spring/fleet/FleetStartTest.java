package dev.circuitbreaker.spring.fleet;

import static dev.circuitbreaker.core.CircuitState.OPEN;
import static dev.circuitbreaker.spring.fleet.Node.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.circuitbreaker.core.CircuitBreakerRegistry;
import dev.circuitbreaker.core.CircuitState;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.SmartLifecycle;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.RedisStaticMasterReplicaConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/** What an instance knows of the holds while it starts. */
@ExtendWith(OutputCaptureExtension.class)
class FleetStartTest extends Fleets {
    private static final String START_WAIT = "circuit-breaker.fleet.start-wait";
    /** A test that waited this long would time out. */
    private static final Map<String, String> LONG_WAIT = Map.of(START_WAIT, "10m");

    private static final String HOLD = "{\"v\":1,\"seq\":1,\"at\":1,\"state\":\"OPEN\"}";

    /** Starts in the web server's phase, and makes no breaker. */
    static class Server implements SmartLifecycle {
        private final CircuitBreakerRegistry registry;
        Map<String, CircuitState> atStart;

        Server(CircuitBreakerRegistry registry) {
            this.registry = registry;
        }

        @Override
        public void start() {
            atStart = registry.getStates();
        }

        @Override
        public void stop() {}

        @Override
        public boolean isRunning() {
            return atStart != null;
        }

        @Override
        public int getPhase() {
            return DEFAULT_PHASE - 2048;
        }
    }

    private CompletableFuture<Node> starting(
            LettuceConnectionFactory connections, Map<String, String> properties, Class<?>... beans) {
        // Not in the common pool, which may have one thread, and which Lettuce needs to sign in.
        return CompletableFuture.supplyAsync(
                () -> keep(new Node(connections, Node.QUICK, properties, beans)), task -> new Thread(task).start());
    }

    private Node started(LettuceConnectionFactory connections, Map<String, String> properties, Class<?>... beans) {
        CompletableFuture<Node> node = starting(connections, properties, beans);
        await().until(node::isDone);
        return node.join();
    }

    @Test
    void aSlowFirstAnswerIsWaitedForEvenPastTheClientsOwnTimeout(CapturedOutput log) {
        redis.start();
        redis.cli("HSET", COMMANDS, "pay", HOLD);
        redis.signal("STOP");
        CompletableFuture<Node> starting = starting(
                new LettuceConnectionFactory(
                        new RedisStandaloneConfiguration("127.0.0.1", redis.port),
                        Node.client().commandTimeout(Duration.ofMillis(300)).build()),
                Map.of(),
                Server.class);
        await().until(Fleets::hasThreads);
        await().during(Duration.ofMillis(2500)).until(() -> !starting.isDone());
        redis.signal("CONT");

        assertThat(starting.join().context.getBean(Server.class).atStart).containsEntry("pay", OPEN);
        assertThat(starting.join().status().holdsRead()).isTrue();
        assertThat(log.getAll()).doesNotContain("cannot use Redis");
    }

    @Test
    void whenTheWaitRunsOutItSaysSoAndCatchesUp(CapturedOutput log) {
        redis.start();
        redis.cli("HSET", COMMANDS, "pay", HOLD);
        redis.signal("STOP");
        Node node = started(Node.connections(redis), Map.of(START_WAIT, "300ms"));
        assertThat(node.status().connected()).isFalse();
        assertThat(node.status().holdsRead()).isFalse();
        assertThat(log.getAll()).contains("has not read the holds").doesNotContain("keep their holds");

        redis.signal("CONT");
        await().until(() -> node.status().holdsRead());
        assertThat(node.breaker("pay").getState()).isEqualTo(OPEN);
    }

    @Test
    void aRefusalEndsTheWaitAtOnce() {
        LettuceConnectionFactory cluster = new LettuceConnectionFactory(
                new RedisClusterConfiguration(List.of("127.0.0.1:" + redis.port)),
                Node.client().build());
        List<Node> refused =
                new ArrayList<>(List.of(started(Node.connections(redis), LONG_WAIT), started(cluster, LONG_WAIT)));
        redis.start("--requirepass", "sesame");
        RedisStandaloneConfiguration wrong = new RedisStandaloneConfiguration("127.0.0.1", redis.port);
        wrong.setPassword("barley");
        refused.add(started(new LettuceConnectionFactory(wrong, Node.client().build()), LONG_WAIT));
        refused.add(started(Node.connections(redis), LONG_WAIT));
        assertThat(refused)
                .noneMatch(node -> node.status().holdsRead() || node.status().connected());
    }

    @Test
    void restartedWithoutRedisItGetsTheHoldWhenRedisIsBackEmpty() {
        redis.start();
        Node survivor = join();
        survivor.send("pay", OPEN, null);
        redis.close();
        survivor.awaitConnected(false);
        assertThat(survivor.status().holdsRead()).isTrue();
        Node restarted = keep(new Node(Node.connections(redis), PollPeriod.USUAL, LONG_WAIT));
        assertThat(restarted.status().holdsRead()).isFalse();

        // An empty Redis proves nothing while the others may not have noticed that it is back.
        survivor.context.getBean(Member.class).stop();
        redis.start();
        restarted.awaitConnected(true);
        assertThat(restarted.status().holdsRead()).isFalse();
        survivor.context.getBean(Member.class).start();
        restarted.awaitState("pay", OPEN);
        await().until(() -> restarted.status().holdsRead());
    }

    @Test
    void aConnectionFactoryThatStartsLateIsTriedAgain() {
        redis.start();
        redis.cli("HSET", COMMANDS, "pay", HOLD);
        LettuceConnectionFactory late = Node.connections(redis);
        late.setEarlyStartup(false);
        Node node = started(late, LONG_WAIT, FleetTest.Eager.class, FleetTest.Gateway.class, Server.class);
        assertThat(node.context.getBean(Server.class).atStart).containsEntry("pay", OPEN);
    }

    @Test
    void itUsesTheApplicationsPasswordDatabaseAndKindOfFactory() {
        redis.start("--requirepass", "sesame");
        RedisStandaloneConfiguration plain = new RedisStandaloneConfiguration("127.0.0.1", redis.port);
        plain.setPassword("sesame");
        plain.setDatabase(3);
        RedisStaticMasterReplicaConfiguration listed =
                new RedisStaticMasterReplicaConfiguration("127.0.0.1", redis.port);
        listed.setPassword("sesame");
        listed.setDatabase(3);
        LettuceClientConfiguration client = Node.client().build();

        assertThat(started(new LettuceConnectionFactory(plain, client), LONG_WAIT)
                        .send("pay", OPEN, null))
                .isNull();
        for (LettuceConnectionFactory other :
                List.of(new LettuceConnectionFactory(plain, client) {}, new LettuceConnectionFactory(listed, client))) {
            assertThat(started(other, LONG_WAIT).breaker("pay").getState()).isEqualTo(OPEN);
        }
    }
}
