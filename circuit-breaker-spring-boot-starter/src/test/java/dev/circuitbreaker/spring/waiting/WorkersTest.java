package dev.circuitbreaker.spring.waiting;

import static dev.circuitbreaker.spring.waiting.Plan.Fault.BAD_ITEM;
import static dev.circuitbreaker.spring.waiting.Plan.Fault.ENDLESS_OUTAGE;
import static dev.circuitbreaker.spring.waiting.Plan.Fault.HELD_OPEN;
import static dev.circuitbreaker.spring.waiting.Plan.Fault.OUTAGE;
import static dev.circuitbreaker.spring.waiting.Plan.Fault.THREE_FAILURES;
import static dev.circuitbreaker.spring.waiting.Plan.Kind.ANNOTATED;
import static dev.circuitbreaker.spring.waiting.Plan.Kind.DATABASE;
import static dev.circuitbreaker.spring.waiting.Plan.Kind.HTTP;
import static dev.circuitbreaker.spring.waiting.Plan.Kind.WITH_FALLBACK;
import static dev.circuitbreaker.spring.waiting.Plan.Transaction.CONTAINERS;
import static dev.circuitbreaker.spring.waiting.Plan.Transaction.NONE;
import static dev.circuitbreaker.spring.waiting.Plan.Transaction.OWN;
import static dev.circuitbreaker.spring.waiting.Plan.Worker.BATCH;
import static dev.circuitbreaker.spring.waiting.Plan.Worker.JMS;
import static dev.circuitbreaker.spring.waiting.Plan.Worker.KAFKA;
import static dev.circuitbreaker.spring.waiting.Plan.Worker.PLAIN;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import dev.circuitbreaker.core.CircuitState;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.LongStream;
import org.assertj.core.api.ThrowingConsumer;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.kafka.config.ConcurrentKafkaListenerContainerFactory;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.util.backoff.FixedBackOff;

/** Workers on real brokers, with the containers' default handling. The cases spend their time waiting, so several run at once. */
@Tag("brokers")
class WorkersTest {
    private static final boolean THOROUGH = Boolean.getBoolean("thorough");
    private static final ExecutorService CASES = Executors.newFixedThreadPool(8);
    private static Brokers brokers;

    @BeforeAll
    static void start(@TempDir Path folder) throws Exception {
        brokers = new Brokers(folder);
    }

    @AfterAll
    static void stop() throws Exception {
        CASES.shutdownNow();
        brokers.stop();
    }

    @TestFactory
    List<DynamicTest> anyWorkerDoesEachItemOnce() {
        long first = Long.getLong("seed", 1);
        return LongStream.range(first, first + Long.getLong("seeds", THOROUGH ? 48 : 8))
                .mapToObj(
                        seed -> completes("seed " + seed, Plan.draw(new Random(new SplittableRandom(seed).nextLong()))))
                .toList();
    }

    @TestFactory
    List<DynamicTest> knownWaysToLoseOrRepeatWork() {
        return List.of(
                survivesShutdown(new Plan(JMS, CONTAINERS, ENDLESS_OUTAGE, ANNOTATED)),
                survivesShutdown(new Plan(KAFKA, NONE, ENDLESS_OUTAGE, ANNOTATED)),
                check(
                        "a bad item is passed, and opens nothing",
                        new Plan(KAFKA, NONE, BAD_ITEM, HTTP).with(1, "wait=2s"),
                        shift -> {
                            shift.start(none -> {});
                            patiently().until(() -> shift.done().size() == Plan.ITEMS.size() - 1);
                            assertThat(shift.done()).doesNotContain(Plan.UNLUCKY);
                            assertThat(shift.breaker().snapshot().transitionsTo(CircuitState.OPEN))
                                    .isZero();
                            assertThat(shift.breaker().snapshot().waiting()).isZero();
                            assertThat(shift.remote.failed).hasValueBetween(10, 16);
                        }),
                completes("a send in Kafka's transaction", new Plan(KAFKA, CONTAINERS, THREE_FAILURES, ANNOTATED)),
                completes("a send in a JMS transaction", new Plan(JMS, CONTAINERS, THREE_FAILURES, ANNOTATED)),
                completes("a connection is closed after a 503", new Plan(KAFKA, OWN, OUTAGE, DATABASE, HTTP)),
                completes("a catch-all fallback", new Plan(KAFKA, NONE, THREE_FAILURES, WITH_FALLBACK)),
                completes("an outage of many waits", new Plan(KAFKA, NONE, OUTAGE, ANNOTATED).with(1, "wait=100ms")),
                completes(
                        "a hold of many waits", new Plan(KAFKA, CONTAINERS, HELD_OPEN, ANNOTATED).with(1, "wait=50ms")),
                completes(
                        "two calls in a transaction under a cap",
                        new Plan(PLAIN, OWN, Plan.Fault.NONE, ANNOTATED, ANNOTATED)
                                .with(8, "circuit-breaker.services.remote.max-concurrent-calls=4")),
                check("a batch step waits", new Plan(BATCH, CONTAINERS, HELD_OPEN, WITH_FALLBACK), shift -> {
                    shift.start(none -> {});
                    assertDone(shift);
                    assertThat(shift.batchRuns).hasValue(1);
                }),
                check(
                        "neither a new member nor stop is held up",
                        new Plan(KAFKA, NONE, ENDLESS_OUTAGE, ANNOTATED),
                        WorkersTest::goesOnPolling),
                check(
                        "the application's handler gets the record in the end",
                        new Plan(KAFKA, NONE, ENDLESS_OUTAGE, ANNOTATED).with(1, "wait=2s"),
                        WorkersTest::reachesOwnHandler));
    }

    private static void goesOnPolling(Shift shift) {
        shift.start(none -> {});
        patiently().until(() -> shift.remote.failed.get() > 1);
        assertThat(shift.breaker().snapshot().waiting()).isOne();
        try (var member = brokers.consumers(shift.queue).createConsumer()) {
            member.subscribe(List.of(shift.queue));
            // The listener's minute would be the time for this if it did not poll.
            await().atMost(Duration.ofSeconds(30)).pollInSameThread().until(() -> {
                member.poll(Duration.ofMillis(100));
                return member.groupMetadata().generationId() > 0;
            });
        }
        shift.container().stop();
        shift.remote.fault = Plan.Fault.NONE;
        await().during(Duration.ofSeconds(2)).until(() -> shift.done().size() == 3);
        shift.container().start();
        patiently().untilAsserted(() -> assertThat(shift.done()).isEqualTo(Plan.ITEMS));
    }

    private static void reachesOwnHandler(Shift shift) {
        List<Object> recovered = new CopyOnWriteArrayList<>();
        shift.start(context -> context.addBeanFactoryPostProcessor(beans -> beans.getBean(
                        ConcurrentKafkaListenerContainerFactory.class)
                .setCommonErrorHandler(new DefaultErrorHandler(
                        (record, thrown) -> {
                            recovered.add(record.value());
                            shift.remote.fault = Plan.Fault.NONE;
                        },
                        new FixedBackOff(0, 0)))));
        patiently().until(() -> shift.done().size() == Plan.ITEMS.size() - 1);
        assertThat(recovered).containsExactly(Plan.UNLUCKY);
        assertThat(shift.remote.failed).hasValueGreaterThan(1);
    }

    private static DynamicTest survivesShutdown(Plan plan) {
        return check("a shutdown with a long drain", plan, shift -> {
            Duration drain = Duration.ofSeconds(THOROUGH ? 15 : 7);
            shift.start(context -> context.addApplicationListener(event -> {
                if (event instanceof ContextClosedEvent) {
                    await().pollDelay(drain).forever().until(() -> true);
                }
            }));
            patiently().until(() -> shift.remote.failed.get() > 0);
            shift.context.close();
            shift.remote.fault = Plan.Fault.NONE;
            shift.start(none -> {});
            patiently().untilAsserted(() -> assertThat(shift.done()).containsExactlyInAnyOrderElementsOf(Plan.ITEMS));
        });
    }

    private static DynamicTest completes(String name, Plan plan) {
        return check(name, plan, shift -> {
            shift.start(none -> {});
            assertDone(shift);
        });
    }

    private static void assertDone(Shift shift) {
        patiently().untilAsserted(() -> assertThat(shift.done()).containsAll(Plan.ITEMS));
        assertThat(shift.done()).doesNotHaveDuplicates();
        List<Plan.Kind> calls = shift.plan.calls();
        assertThat(shift.remote.sent)
                .hasSize(Plan.ITEMS.size() * (calls.size() - Collections.frequency(calls, DATABASE)));
        int most = switch (shift.plan.fault()) {
            case NONE -> 1;
            case HELD_OPEN -> 3;
            case THREE_FAILURES -> 4;
            default -> THOROUGH ? 80 : 20;
        };
        assertThat(shift.remote.sent)
                .allSatisfy((call, times) -> assertThat(times).as(call).isLessThanOrEqualTo(most));
    }

    private static DynamicTest check(String name, Plan plan, ThrowingConsumer<Shift> steps) {
        Future<?> running = CASES.submit(() -> {
            try (Shift shift = new Shift(plan, brokers)) {
                steps.accept(shift);
            } catch (AssertionError | RuntimeException failed) {
                throw new AssertionError(name + ": " + plan + ": " + failed, failed);
            }
            return null;
        });
        return dynamicTest(name + ": " + plan, running::get);
    }

    private static ConditionFactory patiently() {
        return await().pollInterval(Duration.ofMillis(500))
                .pollInSameThread()
                .atMost(Duration.ofSeconds(THOROUGH ? 180 : 90));
    }
}
