package dev.circuitbreaker.sample;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.circuitbreaker.testsupport.Programs;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The sample under {@code wrk}, while its gateway flaps and an operator keeps interfering. */
@Tag("programs")
class StressTest {
    private static final boolean THOROUGH = Boolean.getBoolean("thorough");
    private static final int ROUNDS = THOROUGH ? 4 : 2;
    private static final int SECONDS_A_ROUND = THOROUGH ? 15 : 3;
    private static final int CONNECTIONS = 32;
    private static final List<String> BREAKERS = List.of("payment-gateway", "stock", "reviews");
    private static final List<String> COMMANDS = List.of(
            "{\"state\": \"closed\"}",
            "{\"state\": \"open\", \"duration\": \"2s\"}",
            "{\"state\": \"closed\", \"duration\": \"2s\"}",
            "{\"state\": \"open\"}",
            "{\"state\": \"closed\"}");

    private final Random random = new Random(1);
    private final Map<String, Long> counts = new TreeMap<>();

    @Test
    void everyRequestIsCountedOnceAndNothingGrows() throws Exception {
        String wrk = Programs.require("wrk");
        // Virtual threads take effect from Java 21.
        try (Shop shop = new Shop(
                "--spring.threads.virtual.enabled=true",
                "--circuit-breaker.services.stock.max-keys=200",
                "--logging.level.dev.circuitbreaker.core=error")) {
            List<Long> heap = new ArrayList<>();
            List<Integer> threads = new ArrayList<>();
            for (int round = 0; round < ROUNDS; round++) {
                load(wrk, shop);
                await().untilAsserted(() -> BREAKERS.forEach(
                        name -> assertThat(counted(shop, name)).as(name).isEqualTo(counts.get(name))));
                System.gc();
                heap.add(
                        ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed() >> 10);
                threads.add(ManagementFactory.getThreadMXBean().getThreadCount());
            }
            System.out.println("Stress run: " + counts + ", heap in KB " + heap + ", threads " + threads);

            assertThat(counts).containsEntry("socket-errors", 0L);
            assertThat(counts.keySet().stream().filter(what -> what.startsWith("status-")))
                    .contains("status-200", "status-202")
                    .isSubsetOf("status-200", "status-202", "status-204", "status-502", "status-503");
            // The first round fills the pools and caches.
            assertThat(heap.get(ROUNDS - 1) - heap.get(0))
                    .as("KB of heap gained")
                    .isLessThan(4096);
            assertThat(threads.get(ROUNDS - 1) - threads.get(0))
                    .as("threads gained")
                    .isLessThan(CONNECTIONS / 2);
        }
    }

    private void load(String wrk, Shop shop) throws Exception {
        Process load = new ProcessBuilder(
                        wrk,
                        "-t1",
                        "-c" + CONNECTIONS,
                        "-d" + (SECONDS_A_ROUND + 1),
                        "--timeout=30",
                        "--script=src/test/resources/load.lua",
                        shop.url("/"),
                        "--",
                        Integer.toString(SECONDS_A_ROUND))
                .redirectErrorStream(true)
                .start();
        try {
            while (!load.waitFor(50, TimeUnit.MILLISECONDS)) {
                interfere(shop);
            }
            String output = new String(load.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
            assertThat(load.exitValue()).as(output).isZero();
            output.lines()
                    .filter(line -> line.startsWith("count "))
                    .map(line -> line.split(" ", -1))
                    .forEach(words -> counts.merge(words[1], Long.parseLong(words[2]), Long::sum));
        } finally {
            load.destroy();
        }
    }

    private void interfere(Shop shop) {
        // A long step makes every call in flight a slow one.
        shop.advance(Duration.ofMillis(random.nextInt(5) == 0 ? 5000 : 200));
        shop.gateway(random.nextInt(3) == 0 ? "down" : "up");
        String path = "/actuator/circuitbreakers/" + BREAKERS.get(random.nextInt(BREAKERS.size()));
        assertThat(shop.send("POST", path, COMMANDS.get(random.nextInt(COMMANDS.size())))
                        .statusCode())
                .isEqualTo(200);
    }

    private static long counted(Shop shop, String name) {
        Map<?, ?> calls = (Map<?, ?>) shop.breaker(name, "calls");
        return calls.values().stream()
                .mapToLong(count -> ((Number) count).longValue())
                .sum();
    }
}
