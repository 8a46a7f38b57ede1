package dev.circuitbreaker.spring.fleet;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.testsupport.Redis;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.springframework.data.redis.connection.RedisConnectionFactory;

/** Measures a fleet against a real Redis: how fast commands spread, what Redis is asked, and what calls cost. */
public final class FleetRun {
    private static final Duration PATIENCE = Duration.ofSeconds(5);
    private static final List<String> NAMES =
            IntStream.range(0, 100).mapToObj(i -> "some-service-" + i).toList();

    private FleetRun() {}

    public static void main(String[] arguments) throws Exception {
        java.util.logging.LogManager.getLogManager().reset();
        try (Redis redis = new Redis().start()) {
            List<Node> nodes = IntStream.range(0, 20)
                    .mapToObj(i -> new Node(Node.connections(redis), PollPeriod.USUAL, Map.of()))
                    .toList();
            nodes.forEach(node -> NAMES.forEach(node::breaker));
            spread(nodes);
            redis.cli("CONFIG", "RESETSTAT");
            Thread.sleep(10_000);
            System.out.println("Idle, 20 instances for 10 s: " + scripts(redis));
            nodes.subList(1, nodes.size()).forEach(Node::close);
            load(redis, nodes.get(0));
            calls(redis, nodes.get(0));
            nodes.get(0).close();
        }
    }

    private static void spread(List<Node> nodes) throws InterruptedException {
        long[] millis = new long[30];
        for (int i = 0; i < millis.length; i++) {
            Thread.sleep(ThreadLocalRandom.current().nextInt(800));
            String name = NAMES.get(i);
            long start = System.nanoTime();
            nodes.get(i % nodes.size()).send(name, CircuitState.OPEN, null);
            while (nodes.stream().anyMatch(node -> node.breaker(name).canExecute())) {
                Thread.sleep(1);
            }
            millis[i] = TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - start);
        }
        System.out.println(
                "Milliseconds to reach all 20: " + Arrays.stream(millis).summaryStatistics());
    }

    /** One client plays 1,000 instances with 100 breakers, each in a different set of states. */
    private static void load(Redis redis, Node node) throws Exception {
        try (Store store = new Store(node.context.getBean(RedisConnectionFactory.class), "shop")) {
            String revision =
                    store.run(PATIENCE, List.of("sync", "", "", "false")).get(0).get(0);
            for (String kind : List.of("changed", "idle")) {
                redis.cli("CONFIG", "RESETSTAT");
                for (int i = 0; i < 1000; i++) {
                    List<String> request =
                            new ArrayList<>(List.of("sync", "host-" + i, revision, "" + kind.equals("changed")));
                    for (int n = 0; kind.equals("changed") && n < NAMES.size(); n++) {
                        Collections.addAll(request, NAMES.get(n), n < 10 && (i >> n & 1) == 1 ? "OPEN" : "CLOSED");
                    }
                    store.run(PATIENCE, request);
                }
                System.out.println("1,000 polls, " + kind + ": " + scripts(redis));
            }
            System.out.println("Bytes of records: " + redis.cli("MEMORY", "USAGE", "circuit-breaker:{shop}:instances"));
            for (List<String> view : List.of(List.of("list"), List.of("detail", NAMES.get(0)))) {
                redis.cli("CONFIG", "RESETSTAT");
                store.run(PATIENCE, view);
                System.out.println("One " + view.get(0) + ": " + scripts(redis));
            }
        }
    }

    private static String scripts(Redis redis) {
        return redis.cli("INFO", "commandstats")
                .lines()
                .filter(line -> line.startsWith("cmdstat_evalsha"))
                .findFirst()
                .orElseThrow();
    }

    private static void calls(Redis redis, Node node) {
        CircuitBreaker breaker = node.breaker("busy");
        Member member = node.context.getBean(Member.class);
        member.stop();
        time("warming up", breaker);
        time("no fleet", breaker);
        member.start();
        time("Redis up", breaker);
        redis.signal("STOP");
        time("Redis frozen", breaker);
        redis.close();
        time("Redis dead", breaker);
    }

    private static void time(String when, CircuitBreaker breaker) {
        long start = System.nanoTime();
        long calls = 0;
        while (System.nanoTime() - start < 4_000_000_000L) {
            calls += batch(breaker);
        }
        System.out.printf(Locale.ROOT, "A call, %s: %.2f ns%n", when, (System.nanoTime() - start) / (double) calls);
    }

    private static int batch(CircuitBreaker breaker) {
        int calls = 0;
        while (calls < 100_000) {
            calls += breaker.execute(() -> 1);
        }
        return calls;
    }
}
