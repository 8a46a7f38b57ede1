package dev.circuitbreaker.spring.fleet;

import static dev.circuitbreaker.core.CircuitState.CLOSED;
import static dev.circuitbreaker.core.CircuitState.OPEN;
import static dev.circuitbreaker.spring.fleet.Node.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.circuitbreaker.testsupport.Programs;
import dev.circuitbreaker.testsupport.Redis;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/** Several Redis servers, with the client as Boot sets it up: it does not refresh a cluster's topology. */
@EnabledIfSystemProperty(named = "thorough", matches = "true", disabledReason = "Runs with -Pthorough")
class FleetFailoverTest extends Fleets {
    @TempDir
    Path folder;

    private final Map<Redis, Integer> busPorts = new HashMap<>();

    private Redis clusterNode() {
        Redis node = keep(new Redis());
        busPorts.put(node, Programs.freePort());
        node.start(
                "--cluster-enabled", "yes",
                "--cluster-port", "" + busPorts.get(node),
                "--cluster-announce-ip", "127.0.0.1",
                "--cluster-node-timeout", "2000",
                "--cluster-config-file", node.port + ".conf",
                "--repl-diskless-sync-delay", "0",
                "--dir", folder.toString());
        busPorts.forEach((other, bus) -> node.cli("CLUSTER", "MEET", "127.0.0.1", "" + other.port, "" + bus));
        addTheManualsUser(node);
        return node;
    }

    private Node member(List<Redis> seeds) {
        RedisClusterConfiguration cluster = new RedisClusterConfiguration(
                seeds.stream().map(seed -> "127.0.0.1:" + seed.port).toList());
        cluster.setUsername("shop");
        cluster.setPassword("secret");
        return keep(new Node(new LettuceConnectionFactory(cluster), Node.QUICK, Map.of()));
    }

    @Test
    void aClusterOfThreeCarriesHoldsThroughAReplicasPromotion() {
        List<Redis> masters = List.of(clusterNode(), clusterNode(), clusterNode());
        masters.get(0).cli("CLUSTER", "ADDSLOTSRANGE", "0", "5460");
        masters.get(1).cli("CLUSTER", "ADDSLOTSRANGE", "5461", "10921");
        masters.get(2).cli("CLUSTER", "ADDSLOTSRANGE", "10922", "16383");
        Redis owner =
                masters.get(Math.min(2, Integer.parseInt(masters.get(0).cli("CLUSTER", "KEYSLOT", COMMANDS)) / 5461));
        Redis replica = clusterNode();
        String ownerId = owner.cli("CLUSTER", "MYID");
        await().until(() -> replica.cli("CLUSTER", "REPLICATE", ownerId).equals("OK"));
        await().until(() -> replica.cli("INFO", "replication").contains("master_link_status:up")
                && busPorts.keySet().stream()
                        .allMatch(node -> node.cli("CLUSTER", "INFO").contains("cluster_state:ok")
                                && node.cli("CLUSTER", "NODES").contains("slave")));

        Node first = member(masters);
        Node second = member(masters);
        await().until(() -> first.send("pay", OPEN, null) == null);
        second.awaitState("pay", OPEN);
        second.awaitCounts("pay", 0, 2);

        owner.close();
        await().until(() -> replica.cli("ROLE").startsWith("master"));
        await().until(() -> second.send("bank", OPEN, null) == null);
        first.awaitState("bank", OPEN);
        assertThat(member(masters).breaker("pay").getState()).isEqualTo(OPEN);
        first.awaitCounts("pay", 0, 3);
    }

    @Test
    void whatAReplicaMissedIsPutBackAfterSentinelPromotesIt() throws Exception {
        redis.start("--repl-diskless-sync-delay", "0");
        Redis replica =
                keep(new Redis()).start("--replicaof", "127.0.0.1", "" + redis.port, "--dir", folder.toString());
        await().until(() -> replica.cli("INFO", "replication").contains("master_link_status:up"));
        Redis sentinel = keep(new Redis())
                .startSentinel(Files.writeString(
                        folder.resolve("sentinel.conf"),
                        "sentinel monitor main 127.0.0.1 " + redis.port
                                + " 1\nsentinel down-after-milliseconds main 2000\n"));
        await().until(() -> sentinel.cli("SENTINEL", "REPLICAS", "main").contains("master-link-status\nok"));
        RedisSentinelConfiguration watched =
                new RedisSentinelConfiguration().master("main").sentinel("127.0.0.1", sentinel.port);
        Node first = keep(new Node(new LettuceConnectionFactory(watched), Node.QUICK, Map.of()));
        Node second = keep(new Node(new LettuceConnectionFactory(watched), Node.QUICK, Map.of()));
        // This one knows only the master that is about to die.
        Node stranded = named("stranded");
        stranded.awaitConnected(true);
        await().until(() -> replica.cli("ZRANGE", PREFIX + "seen", "0", "-1").contains("stranded"));
        first.send("released", OPEN, null);
        await().until(() -> replica.cli("HGET", COMMANDS, "released").contains("OPEN"));

        replica.cli("CONFIG", "SET", "masterauth", "cut off");
        redis.cli("CLIENT", "KILL", "TYPE", "replica");
        assertThat(first.send("released", CLOSED, null)).isNull();
        assertThat(first.send("pay", OPEN, null)).isNull();
        second.awaitState("pay", OPEN);
        assertThat(replica.cli("HGET", COMMANDS, "pay")).isEmpty();
        redis.close();

        await().until(() -> replica.cli("HGET", COMMANDS, "pay").contains("OPEN"));
        Node late = keep(new Node(new LettuceConnectionFactory(watched), Node.QUICK, Map.of()));
        assertThat(List.of(first, second, late)).allSatisfy(node -> {
            assertThat(node.breaker("pay").getState()).isEqualTo(OPEN);
            assertThat(node.breaker("released").getState()).isEqualTo(CLOSED);
        });
        await().until(() -> second.send("pay", CLOSED, null) == null);
        first.awaitState("pay", CLOSED);
        List.of(first, second, late).forEach(node -> SilentInstancesTest.awaitSilent(node, "stranded"));
    }
}
