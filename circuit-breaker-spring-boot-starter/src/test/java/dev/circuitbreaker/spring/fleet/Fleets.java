package dev.circuitbreaker.spring.fleet;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.testsupport.Redis;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;

/** A Redis, and the instances that a test starts on it. */
abstract class Fleets {
    static final String COMMANDS = "circuit-breaker:{shop}:commands";
    static final Duration HOUR = Duration.ofHours(1);

    final Redis redis = new Redis();
    private final List<Node> nodes = new ArrayList<>();

    Node join(Class<?>... beans) {
        return keep(new Node(redis, "shop", beans));
    }

    Node keep(Node node) {
        nodes.add(node);
        return node;
    }

    /** Returns once each has read Redis after this moment, by sending it a command for another breaker. */
    void settle(Node sender, Node... others) {
        String marker = UUID.randomUUID().toString();
        assertThat(sender.send(marker, CircuitState.OPEN, null)).isNull();
        Stream.of(others).forEach(node -> node.awaitState(marker, CircuitState.OPEN));
    }

    @AfterEach
    void shutdownLeavesNoThread() {
        nodes.forEach(Node::close);
        redis.close();
        await().untilAsserted(() -> assertThat(Thread.getAllStackTraces().keySet())
                .noneMatch(thread -> thread.getName().startsWith("circuit-breaker-")));
    }
}
