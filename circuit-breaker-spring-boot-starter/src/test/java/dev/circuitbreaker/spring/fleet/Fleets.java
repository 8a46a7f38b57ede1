package dev.circuitbreaker.spring.fleet;

import static dev.circuitbreaker.spring.fleet.Node.await;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.testsupport.Redis;
import java.io.File;
import java.time.Duration;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.stream.Stream;
import org.assertj.core.util.Files;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;

/** A Redis, and the instances that a test starts on it. */
@Tag("programs")
abstract class Fleets {
    static final String PREFIX = "circuit-breaker:{shop}:";
    static final List<String> KEYS = List.of("commands", "instances", "alive", "tally", "seen");
    static final String COMMANDS = PREFIX + "commands";
    static final Duration HOUR = Duration.ofHours(1);

    final Redis redis = new Redis();
    private final Deque<AutoCloseable> started = new ConcurrentLinkedDeque<>();

    Node join(Class<?>... beans) {
        return keep(new Node(redis, "shop", beans));
    }

    Node named(String instance) {
        return keep(
                new Node(Node.connections(redis), Node.QUICK, Map.of("circuit-breaker.fleet.instance-name", instance)));
    }

    <T extends AutoCloseable> T keep(T part) {
        started.push(part);
        return part;
    }

    static List<String> manualsAcl() {
        return Files.linesOf(new File("../docs/fleet.md"), UTF_8).stream()
                .filter(line -> line.startsWith("ACL SETUSER"))
                .flatMap(line -> Stream.of(line.split(" ")))
                .toList();
    }

    static void addTheManualsUser(Redis redis) {
        assertThat(redis.cli(manualsAcl().toArray(String[]::new))).isEqualTo("OK");
    }

    static boolean hasThreads() {
        return Thread.getAllStackTraces().keySet().stream()
                .anyMatch(thread -> thread.getName().startsWith("circuit-breaker-fleet-"));
    }

    /** Returns once each has applied what Redis has now. The second marker shows that the poll with the first is over. */
    void settle(Node sender, Node... others) {
        for (int i = 0; i < 2; i++) {
            String marker = UUID.randomUUID().toString();
            assertThat(sender.send(marker, CircuitState.OPEN, null)).isNull();
            Stream.of(others).forEach(node -> node.awaitState(marker, CircuitState.OPEN));
        }
    }

    @AfterEach
    void shutdownLeavesNoThread() throws Exception {
        for (AutoCloseable part : started) {
            part.close();
        }
        redis.close();
        await().untilAsserted(() -> assertThat(Thread.getAllStackTraces().keySet())
                .noneMatch(thread -> thread.getName().startsWith("circuit-breaker-")));
    }
}
