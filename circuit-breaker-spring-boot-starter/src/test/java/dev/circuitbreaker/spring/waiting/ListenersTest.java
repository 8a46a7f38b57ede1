package dev.circuitbreaker.spring.waiting;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.zaxxer.hikari.HikariDataSource;
import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerRegistry;
import dev.circuitbreaker.spring.CanWait;
import dev.circuitbreaker.spring.autoconfigure.CircuitProtectionAutoConfiguration;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.context.SmartLifecycle;
import org.springframework.context.annotation.Bean;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.kafka.annotation.EnableKafka;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.config.ConcurrentKafkaListenerContainerFactory;
import org.springframework.kafka.listener.BatchListenerFailedException;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.client.HttpClientErrorException;

/** Listeners on real brokers, in real time. Each queue has a breaker and a service of its own, and all run at once. */
@Tag("brokers")
class ListenersTest {
    private static final boolean THOROUGH = Boolean.getBoolean("thorough");
    private static final Duration OUTAGE = Duration.ofSeconds(THOROUGH ? 60 : 4);
    private static final Duration PATIENCE = OUTAGE.plusSeconds(60);
    private static final List<String> MESSAGES =
            IntStream.range(0, THOROUGH ? 450 : 40).mapToObj(String::valueOf).toList();
    private static final String FIRST_IN_OUTAGE = "20";
    private static final String MALFORMED = "malformed";

    private static Brokers brokers;

    @BeforeAll
    static void start(@TempDir Path folder) throws Exception {
        brokers = new Brokers(folder);
    }

    @AfterAll
    static void stop() throws Exception {
        brokers.stop();
    }

    @Test
    void anOutageLosesNothing() {
        List<Lane> lanes = Stream.concat(
                        Stream.of("kafka", "jms")
                                .flatMap(broker -> Stream.of("default", "adaptive", "transactional")
                                        .map(kind -> broker + "-" + kind)),
                        Stream.of("kafka-evicted", "kafka-adaptive-evicted"))
                .map(name -> new Lane(name, OUTAGE, MESSAGES))
                .toList();
        application(lanes, THOROUGH ? "30s" : "1s").run(context -> {
            awaitAll(lanes);
            for (Lane lane : lanes) {
                Duration resumed = Duration.ofNanos(lane.resumedAt - lane.firstGoodAt);
                System.out.printf(
                        "%s: %d calls in the outage, %d twice, resumed %d ms after the first good probe%n",
                        lane.name, lane.failed.size(), lane.done.size() - MESSAGES.size(), resumed.toMillis());
                assertThat(
                                lane.name.endsWith("evicted")
                                        ? lane.done.stream().distinct().toList()
                                        : lane.done)
                        .as(lane.name)
                        .isEqualTo(MESSAGES);
                // A JMS session's transaction is rolled back for each try.
                assertThat(lane.escaped).as(lane.name).hasSize(lane.name.startsWith("jms") ? lane.failed.size() : 0);
                assertThat(lane.failed).as(lane.name).hasSizeBetween(1, 199);
                assertThat(resumed).as(lane.name).isLessThan(Duration.ofSeconds(2));
                if (lane.name.endsWith("transactional")) {
                    await().untilAsserted(() -> assertThat(context.getBean(JdbcTemplate.class)
                                    .queryForList("select message from seen where lane = ?", String.class, lane.name))
                            .containsExactlyInAnyOrderElementsOf(MESSAGES));
                }
            }
        });
    }

    @Test
    void aWaitHoldsNoConnectionAndAShutdownLosesNothing() {
        List<Lane> lanes = Stream.of("kafka-stop", "jms-stop", "kafka-stop-transactional", "jms-stop-transactional")
                .map(name -> new Lane(name, Duration.ofHours(1), MESSAGES))
                .toList();
        application(lanes, "1h").run(context -> {
            var registry = context.getBean(CircuitBreakerRegistry.class);
            await().atMost(PATIENCE)
                    .until(() -> lanes.stream()
                            .map(lane -> registry.get(lane.name))
                            .allMatch(breaker -> breaker.snapshot().waiting() == 1));
            var pool = context.getBean(HikariDataSource.class).getHikariPoolMXBean();
            await().until(() -> pool.getActiveConnections() == 0);
            long began = System.nanoTime();
            context.close();
            Duration closing = Duration.ofNanos(System.nanoTime() - began);
            System.out.printf("Closed in %d ms%n", closing.toMillis());
            // The short form shares its machine, and only tells this from Spring's giving up on a container.
            assertThat(closing).isLessThan(Duration.ofSeconds(THOROUGH ? 2 : 8));
        });
        lanes.forEach(lane -> lane.outage = Duration.ZERO);
        application(lanes, "1h").run(context -> awaitAll(lanes));
        assertThat(lanes)
                .allSatisfy(lane -> assertThat(lane.done.stream().distinct()).isEqualTo(MESSAGES));
    }

    @Test
    void aMessageThatTheListenerRejectsGoesStraightToTheContainer() {
        List<Lane> lanes = Stream.of("kafka-rejects", "jms-rejects")
                .map(name -> new Lane(name, Duration.ZERO, List.of(MALFORMED, "1")))
                .toList();
        application(lanes, "1h").run(context -> awaitAll(lanes));
        // Both containers deliver a message ten times.
        assertThat(lanes).allSatisfy(lane -> {
            assertThat(lane.rejected).hasSize(10);
            assertThat(lane.escaped).isEqualTo(lane.rejected);
        });
    }

    @EnableKafka
    static class Batches {
        final List<String> done = new CopyOnWriteArrayList<>();
        private final AtomicInteger calls = new AtomicInteger();
        private final CircuitBreaker service;

        Batches(CircuitBreakerRegistry registry) {
            service = registry.get("batches");
        }

        @Bean
        static ConcurrentKafkaListenerContainerFactory<String, String> kafkaListenerContainerFactory() {
            var factory = new ConcurrentKafkaListenerContainerFactory<String, String>();
            factory.setConsumerFactory(brokers.consumers("batches"));
            return factory;
        }

        @KafkaListener(topics = "batches", batch = "true")
        @CanWait(value = "1m", repeat = true)
        public void on(List<String> messages) {
            for (int i = 0; i < messages.size(); i++) {
                try {
                    service.run(this::throttleOnce);
                } catch (RuntimeException failed) {
                    throw new BatchListenerFailedException("failed", failed, i);
                }
                done.add(messages.get(i));
            }
        }

        /** The wait is longer than one delivery's, so the batch comes back while it still has to wait. */
        private void throttleOnce() {
            if (calls.incrementAndGet() == 4) {
                HttpHeaders headers = new HttpHeaders();
                headers.set(HttpHeaders.RETRY_AFTER, "3");
                throw HttpClientErrorException.create(HttpStatus.TOO_MANY_REQUESTS, "", headers, new byte[0], null);
            }
        }

        public List<String> done() {
            return done;
        }
    }

    @Test
    void aBatchOfPartitionsWithEqualOffsetsLosesNoRecord() {
        brokers.sendToTwoPartitions("batches", MESSAGES);
        application(List.of(), "1s")
                .withUserConfiguration(Batches.class)
                .run(context -> await().atMost(PATIENCE)
                        .untilAsserted(
                                () -> assertThat(context.getBean(Batches.class).done())
                                        .containsExactlyInAnyOrderElementsOf(MESSAGES)));
    }

    private static void awaitAll(List<Lane> lanes) {
        await().atMost(PATIENCE)
                .untilAsserted(() -> lanes.forEach(
                        lane -> assertThat(lane.done).as(lane.name).contains(lane.last)));
    }

    private static ApplicationContextRunner application(List<Lane> lanes, String openTimeout) {
        var runner = new ApplicationContextRunner()
                .withConfiguration(
                        AutoConfigurations.of(AopAutoConfiguration.class, CircuitProtectionAutoConfiguration.class))
                .withUserConfiguration(Database.class, Listener.class);
        for (Lane lane : lanes) {
            String service = "circuit-breaker.services." + lane.name;
            runner = runner.withPropertyValues(service
                            + (lane.name.contains("adaptive") ? ".preset=adaptive" : ".open-timeout=" + openTimeout))
                    .withInitializer(context -> ((GenericApplicationContext) context)
                            .registerBean(
                                    lane.name,
                                    SmartLifecycle.class,
                                    () -> brokers.container(lane.name, message -> lane.deliver(context, message))));
        }
        return runner;
    }

    /** A queue with its messages, and the service that its listener calls. */
    static final class Lane {
        final String name;
        final String last;
        final List<String> done = new CopyOnWriteArrayList<>();
        final List<String> failed = new CopyOnWriteArrayList<>();
        final List<String> rejected = new CopyOnWriteArrayList<>();
        final List<String> escaped = new CopyOnWriteArrayList<>();
        volatile Duration outage;
        volatile long downAt;
        volatile long firstGoodAt;

        /** When it had done ten more messages, which takes more than probes. */
        volatile long resumedAt;

        Lane(String name, Duration outage, List<String> messages) {
            this.name = name;
            this.outage = outage;
            last = messages.get(messages.size() - 1);
            brokers.send(name, messages);
        }

        void deliver(ApplicationContext context, String message) {
            Listener listener = context.getBean(Listener.class);
            try {
                if (name.endsWith("transactional")) {
                    listener.inTransaction(this, message);
                } else {
                    listener.on(this, message);
                }
            } catch (RuntimeException thrown) {
                escaped.add(message);
                throw thrown;
            }
        }

        void serve(String message) {
            long now = System.nanoTime();
            if (message.equals(FIRST_IN_OUTAGE) && failed.isEmpty()) {
                downAt = now;
            }
            if (downAt != 0 && now - downAt < outage.toNanos()) {
                failed.add(message);
                throw new UncheckedIOException(new IOException("down"));
            }
            if (downAt != 0 && firstGoodAt == 0) {
                firstGoodAt = now;
            }
            if (message.equals("30") && resumedAt == 0) {
                resumedAt = now;
            }
            done.add(message);
        }
    }

    static class Listener {
        private final CircuitBreakerRegistry registry;
        private final JdbcTemplate database;

        Listener(CircuitBreakerRegistry registry, JdbcTemplate database) {
            this.registry = registry;
            this.database = database;
        }

        @CanWait(value = "4m", repeat = true)
        public void on(Lane lane, String message) {
            if (message.equals(MALFORMED)) {
                lane.rejected.add(message);
                throw new IllegalArgumentException(message);
            }
            registry.get(lane.name).run(() -> lane.serve(message));
        }

        @CanWait(value = "4m", repeat = true)
        @Transactional
        public void inTransaction(Lane lane, String message) {
            database.update("insert into seen values (?, ?)", lane.name, message);
            registry.get(lane.name).run(() -> lane.serve(message));
        }
    }

    @EnableTransactionManagement
    static class Database {
        @Bean
        HikariDataSource dataSource() {
            var pool = new HikariDataSource();
            pool.setJdbcUrl("jdbc:h2:mem:" + UUID.randomUUID());
            return pool;
        }

        @Bean
        JdbcTemplate jdbc(HikariDataSource pool) {
            var jdbc = new JdbcTemplate(pool);
            jdbc.execute("create table seen (lane varchar, message varchar)");
            return jdbc;
        }

        @Bean
        JdbcTransactionManager transactionManager(HikariDataSource pool) {
            return new JdbcTransactionManager(pool);
        }
    }
}
