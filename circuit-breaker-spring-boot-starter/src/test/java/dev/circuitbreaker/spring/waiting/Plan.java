package dev.circuitbreaker.spring.waiting;

import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** One worker with its items, the calls that it makes for each, and what goes wrong. */
record Plan(Worker worker, Transaction transaction, List<Kind> calls, Fault fault, int threads, List<String> settings) {
    static final List<String> ITEMS =
            IntStream.range(0, 24).mapToObj(String::valueOf).toList();

    /** The fault begins with the last call for this item. */
    static final String UNLUCKY = "3";

    enum Worker {
        PLAIN,
        KAFKA,
        KAFKA_BATCHES,
        JMS,
        BATCH
    }

    enum Transaction {
        NONE,
        OWN,
        CONTAINERS
    }

    enum Kind {
        ANNOTATED,
        IDEMPOTENT,
        WITH_FALLBACK,
        HTTP,
        DATABASE
    }

    enum Fault {
        NONE,
        THREE_FAILURES,
        OUTAGE,
        ENDLESS_OUTAGE,
        HELD_OPEN,
        BAD_ITEM
    }

    Plan(Worker worker, Transaction transaction, Fault fault, Kind... calls) {
        this(worker, transaction, List.of(calls), fault, 1, List.of());
    }

    Plan with(int threads, String... settings) {
        return new Plan(worker, transaction, calls, fault, threads, List.of(settings));
    }

    static Plan draw(Random random) {
        Worker worker = pick(random, Worker.values());
        Transaction transaction = worker == Worker.BATCH
                ? Transaction.CONTAINERS
                : worker == Worker.PLAIN
                        ? pick(random, Transaction.NONE, Transaction.OWN)
                        : pick(random, Transaction.values());
        // A batch that has no transaction keeps the effects of its first items, whatever protects it.
        transaction = worker == Worker.KAFKA_BATCHES && transaction == Transaction.NONE ? Transaction.OWN : transaction;
        List<Kind> calls = Stream.generate(() -> pick(random, Kind.values()))
                .limit(random.nextInt(1, 4))
                .toList();
        Fault fault = pick(random, Fault.NONE, Fault.THREE_FAILURES, Fault.OUTAGE, Fault.HELD_OPEN);
        List<String> settings = List.of(
                pick(
                        random,
                        "circuit-breaker.defaults.open-timeout=1s",
                        "circuit-breaker.services.remote.preset=adaptive"),
                "circuit-breaker.services.remote.max-concurrent-calls=" + pick(random, 1, 2, 100));
        return new Plan(worker, transaction, calls, fault, worker == Worker.PLAIN ? random.nextInt(1, 9) : 1, settings);
    }

    @SafeVarargs
    private static <T> T pick(Random random, T... choices) {
        return choices[random.nextInt(choices.length)];
    }
}
