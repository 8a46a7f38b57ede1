package dev.circuitbreaker.spring.fleet;

import static dev.circuitbreaker.core.CircuitState.CLOSED;
import static dev.circuitbreaker.core.CircuitState.OPEN;
import static dev.circuitbreaker.spring.fleet.Node.await;
import static org.assertj.core.api.Assertions.assertThat;

import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.core.engine.Gate;
import dev.circuitbreaker.spring.actuate.Fleet;
import dev.circuitbreaker.testsupport.Programs;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.data.redis.connection.RedisClusterConfiguration;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.core.script.RedisScript;

/** What is in Redis may come from an earlier release, or from a mistake. */
@ExtendWith(OutputCaptureExtension.class)
class FleetRecordsTest extends Fleets {
    @Test
    void theTwoVersionsReadEachOther() {
        redis.start();
        Node node = named("new");
        OldInstance old = keep(new OldInstance(redis));
        old.send(CLOSED, "3600000", "sale", "bob");
        await().untilAsserted(() -> assertThat(node.breaker("pay").snapshot().reason())
                .startsWith("held closed")
                .endsWith("by bob: sale"));
        assertThat(Gate.of(node.breaker("pay")).snapshot().heldByFleet()).isTrue();

        assertThat(node.send("pay", OPEN, null)).isNull();
        assertThat(old.poll(OPEN)).containsExactly("OPEN", "", "why \"é\"\n", "ada");
        await().untilAsserted(() -> {
            old.poll(OPEN);
            assertThat(node.fleet().view("pay").instances())
                    .containsExactly(
                            new Fleet.Instance("new", "OPEN", true, null, null, null),
                            new Fleet.Instance("old", "OPEN", false, null, null, null));
        });
        assertThat(old.run("detail", "pay")).contains(List.of("0"), List.of("new", "OPEN", "true", "", ""));

        // The old script counts afresh if it comes upon the list that the new one has kept.
        await().until(() -> {
            old.poll(OPEN);
            return keptByTheNewScript(old).equals(List.of("pay", "0", "2", "0", "0", "1", "0", "0", ""));
        });
    }

    @Test
    void theManualsAclIsEnoughAndAMissingCommandIsNamed() throws IOException {
        redis.start();
        addTheManualsUser(redis);
        var server = new RedisStandaloneConfiguration("127.0.0.1", redis.port);
        server.setUsername("shop");
        server.setPassword("secret");
        Node node =
                keep(new Node(new LettuceConnectionFactory(server, Node.client().build()), Node.QUICK, Map.of()));
        assertThat(node.send("pay", OPEN, HOUR)).isNull();
        node.awaitCounts("pay", 0, 1);
        assertThat(node.fleet().view("pay").instances()).hasSize(1);

        for (String command : List.of("TIME", "ZADD", "EVALSHA")) {
            redis.cli("ACL", "SETUSER", "shop", "-" + command);
            await().untilAsserted(() -> assertThat(node.status().problem())
                    .isEqualTo("its ACL keeps this user from the command " + command));
            redis.cli("ACL", "SETUSER", "shop", "+" + command);
            node.awaitConnected(true);
        }
        redis.cli("ACL", "SETUSER", "shop", "resetkeys");
        await().untilAsserted(() -> assertThat(node.status().problem()).contains("from the keys"));
    }

    @Test
    void itIsEnoughOnAClusterAndAllowsNothingElse(@TempDir Path folder) throws IOException {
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
        addTheManualsUser(redis);
        var cluster = new RedisClusterConfiguration(List.of("127.0.0.1:" + redis.port));
        cluster.setUsername("shop");
        cluster.setPassword("secret");
        Node node = keep(
                new Node(new LettuceConnectionFactory(cluster, Node.client().build()), Node.QUICK, Map.of()));
        assertThat(node.send("pay", OPEN, HOUR)).isNull();
        node.awaitCounts("pay", 0, 1);

        assertThat(redis.cli("ACL", "DRYRUN", "shop", "FLUSHALL")).contains("no permissions");
        assertThat(redis.cli("ACL", "DRYRUN", "shop", "GET", "sessions")).contains("no permissions");
        Stream<String> inScript = Pattern.compile("call\\('(\\w+)'")
                .matcher(RedisScript.of(Store.SOURCE).getScriptAsString())
                .results()
                .map(call -> call.group(1).toLowerCase(Locale.ROOT));
        assertThat(manualsAcl().stream().filter(word -> word.startsWith("+")).map(word -> word.substring(1)))
                .hasSameElementsAs(Stream.concat(inScript, Stream.of("eval", "evalsha", "cluster|nodes"))
                        .toList());
    }

    /** The kept list lasts only milliseconds, so the old script gets a copy that lasts. */
    private List<String> keptByTheNewScript(OldInstance old) {
        String script = RedisScript.of(Store.SOURCE).getScriptAsString();
        redis.cli("DEL", PREFIX + "tally");
        redis.cli(Stream.of(
                        Stream.of(
                                "EVAL",
                                "local function run()\n" + script + "end run() redis.call('PERSIST', KEYS[4])",
                                "5"),
                        KEYS.stream().map(PREFIX::concat),
                        Stream.of("list"))
                .flatMap(words -> words)
                .toArray(String[]::new));
        return old.run("list").get(1);
    }

    @Test
    void aKeyOfTheWrongTypeBlocksNoCommandOnEitherVersion(CapturedOutput log) {
        redis.start();
        Node sender = join();
        Node other = join();
        OldInstance old = keep(new OldInstance(redis));
        sender.send("held", OPEN, null);
        CircuitState state = OPEN;
        for (String key : KEYS) {
            spoil(key);
            assertThat(sender.send("pay", state, null)).as(key).isNull();
            assertThat(old.poll(state)).as(key).startsWith(state.name());
            other.awaitState("pay", state);
            spoil(key);
            await().until(() -> log.getAll().contains("had the wrong type: " + PREFIX + key));
            other.awaitCounts("held", 0, 2);
            state = state == OPEN ? CLOSED : OPEN;
        }
        join().awaitState("held", OPEN);
    }

    private void spoil(String key) {
        redis.cli("EVAL", "redis.call('DEL', KEYS[1]) redis.call('RPUSH', KEYS[1], 'junk')", "1", PREFIX + key);
    }

    @Test
    void noBadRecordBreaksTheView() {
        redis.start();
        Node node = join();
        node.send("pay", OPEN, null);
        node.awaitCounts("pay", 0, 1);
        for (String rows : List.of(
                "[]",
                "7",
                "[[]]",
                "[[0]]",
                "[[\"0\"],null]",
                "[[\"0\"],[\"pay\"]]",
                "[[\"0\"],[\"pay\",\"x\",\"0\",\"0\",\"0\",\"0\"]]",
                "[[\"0\"],[\"pay\",\"99999999999\",\"0\",\"0\",\"0\",\"0\"]]")) {
            redis.cli("SET", PREFIX + "tally", "{\"v\":1,\"rows\":" + rows + "}", "PX", "4000");
            node.awaitCounts("pay", 0, 1);
            assertThat(redis.cli("GET", PREFIX + "tally")).doesNotContain(":" + rows + "}");
        }
        redis.cli("SET", PREFIX + "tally", "{\"v\":1,\"rows\":[[\"0\"]]}"); // Well formed, but it never expires.
        node.awaitCounts("pay", 0, 1);

        for (String record : List.of(
                "null",
                "{\"v\":1,\"states\":[\"OPEN\"],\"held\":[1]}",
                "{\"v\":1,\"states\":{\"pay\":{}},\"held\":7}",
                "{\"v\":1,\"states\":{\"pay\":null},\"held\":{\"pay\":true}}")) {
            redis.cli("ZADD", PREFIX + "alive", "inf", "odd");
            redis.cli("HSET", PREFIX + "instances", "odd", record);
            node.awaitCounts("pay", 0, 1);
            await().untilAsserted(() ->
                    assertThat(node.fleet().view("pay").instances()).hasSize(1));
        }
    }

    @Test
    void theHighestSequenceNumberBlocksNoCommand() {
        redis.start();
        Node sender = join();
        Node other = join();
        OldInstance old = keep(new OldInstance(redis));
        redis.cli("HSET", COMMANDS, "pay", "{\"v\":1,\"seq\":99999999999999,\"at\":1,\"state\":\"OPEN\"}");
        other.awaitState("pay", OPEN);
        assertThat(old.poll(OPEN)).startsWith("OPEN");

        assertThat(sender.send("pay", CLOSED, null)).isNull();
        other.awaitState("pay", CLOSED);
        assertThat(old.poll(CLOSED)).startsWith("CLOSED");

        assertThat(sender.send("pay", OPEN, null)).isNull();
        other.awaitState("pay", OPEN);
        assertThat(old.poll(CLOSED)).startsWith("OPEN");
        assertThat(other.send("pay", CLOSED, null)).isNull();
        sender.awaitState("pay", CLOSED);

        redis.cli(
                "HSET",
                COMMANDS,
                "bank",
                "{\"v\":1,\"seq\":99999999999999.75,\"extra\":99999999999999,\"at\":1,\"state\":\"OPEN\"}");
        other.awaitState("bank", OPEN);
        assertThat(sender.send("bank", CLOSED, null)).isNull();
        other.awaitState("bank", CLOSED);
    }

    @Test
    void junkDoesNotUseUpTheRoomForCommands(CapturedOutput log) {
        redis.start();
        Node node = join();
        node.context.getBean(Member.class).stop();
        redis.cli("EVAL", "for i = 0, 10000 do redis.call('HSET', KEYS[1], i, 'junk') end", "1", COMMANDS);
        node.context.getBean(Member.class).start();
        await().until(() -> node.send("pay", OPEN, null) == null);
        assertThat(redis.cli("HGET", COMMANDS, "pay")).contains("OPEN");
        assertThat(log.getAll().lines().filter(line -> line.contains("Skipping")))
                .singleElement()
                .asString()
                .hasSizeLessThan(3000);
    }

    @Test
    void aFullRedisStillHandsOutCommandsButTakesNone() {
        redis.start();
        Node sender = join();
        Node other = join();
        redis.cli("HSET", COMMANDS, "pay", "{\"v\":1,\"seq\":1,\"at\":1,\"state\":\"OPEN\"}");
        redis.cli("CONFIG", "SET", "maxmemory", "1");
        other.awaitConnected(false);
        assertThat(join().breaker("pay").getState()).isEqualTo(OPEN);
        assertThat(sender.send("pay", CLOSED, null)).contains("this instance only", "(it is out of memory)");
        await().untilAsserted(() -> assertThat(other.status().problem()).isEqualTo("it is out of memory"));
    }
}
