package dev.circuitbreaker.benchmark;

import dev.circuitbreaker.spring.CanWait;
import dev.circuitbreaker.spring.CircuitProtected;
import io.github.resilience4j.circuitbreaker.annotation.CircuitBreaker;
import io.github.resilience4j.retry.annotation.Retry;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.annotation.Bean;
import org.springframework.kafka.annotation.EnableKafka;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.config.ConcurrentKafkaListenerContainerFactory;
import org.springframework.kafka.config.KafkaListenerEndpointRegistry;
import org.springframework.kafka.core.DefaultKafkaConsumerFactory;
import org.springframework.kafka.test.EmbeddedKafkaKraftBroker;

/** The records a second that a Kafka listener takes from a real broker, when each makes one protected call that does nothing. */
public final class Listening {
    private static final int RECORDS = 1_000_000;
    private static final List<String> WAYS = List.of("floor", "ours", "resilience4j");

    private Listening() {}

    static class Calls {
        @CircuitProtected("orders")
        public void ours() {}

        @Retry(name = "orders")
        @CircuitBreaker(name = "orders")
        public void theirs() {}
    }

    @EnableKafka
    @EnableAutoConfiguration
    static class Factory {
        @Bean
        ConcurrentKafkaListenerContainerFactory<String, String> kafkaListenerContainerFactory(
                @Value("${broker}") String broker) {
            var factory = new ConcurrentKafkaListenerContainerFactory<String, String>();
            factory.setConsumerFactory(new DefaultKafkaConsumerFactory<>(
                    Map.of(
                            "bootstrap.servers",
                            broker,
                            "group.id",
                            UUID.randomUUID().toString(),
                            "auto.offset.reset",
                            "earliest"),
                    StringDeserializer::new,
                    StringDeserializer::new));
            factory.setAutoStartup(false);
            return factory;
        }
    }

    static class Listeners {
        private static final AtomicLong FIRST_AT = new AtomicLong();
        private static final BlockingQueue<Long> TOOK = new LinkedBlockingQueue<>();

        private final Calls calls;

        Listeners(Calls calls) {
            this.calls = calls;
        }

        @KafkaListener(id = "floor", idIsGroup = false, topics = "orders")
        public void floor(String record) {
            if (record.equals("first")) {
                FIRST_AT.set(System.nanoTime());
            } else if (record.equals("last")) {
                TOOK.add(System.nanoTime() - FIRST_AT.get());
            }
        }

        @KafkaListener(id = "ours", idIsGroup = false, topics = "orders")
        @CanWait(value = "4m", repeat = true)
        public void ours(String record) {
            calls.ours();
            floor(record);
        }

        @KafkaListener(id = "resilience4j", idIsGroup = false, topics = "orders")
        public void theirs(String record) {
            calls.theirs();
            floor(record);
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // Closing the producer waits for them all.
    public static void main(String[] arguments) throws Exception {
        EmbeddedKafkaKraftBroker kafka = new EmbeddedKafkaKraftBroker(1, 1, "orders");
        kafka.brokerProperties(Map.of("group.initial.rebalance.delay.ms", "0", "offsets.topic.num.partitions", "1"));
        kafka.afterPropertiesSet();
        try (var producer = new KafkaProducer<>(
                Map.<String, Object>of("bootstrap.servers", kafka.getBrokersAsString()),
                new StringSerializer(),
                new StringSerializer())) {
            for (int i = 1; i <= RECORDS; i++) {
                producer.send(new ProducerRecord<>("orders", i == 1 ? "first" : i == RECORDS ? "last" : "order " + i));
            }
        }
        // The first round warms up.
        for (int round = 0; round < 3; round++) {
            for (String way : WAYS) {
                try (var context = new SpringApplicationBuilder(Factory.class, Calls.class, Listeners.class)
                        .web(WebApplicationType.NONE)
                        .properties(
                                "spring.main.banner-mode=off",
                                "logging.level.root=error",
                                "broker=" + kafka.getBrokersAsString(),
                                "circuit-breaker.defaults.preset=adaptive",
                                "circuit-breaker.defaults.call-timeout=5s")
                        .run()) {
                    context.getBean(KafkaListenerEndpointRegistry.class)
                            .getListenerContainer(way)
                            .start();
                    System.out.printf(
                            Locale.ROOT,
                            "| %s | round %d | %,.0f records a second |%n",
                            way,
                            round,
                            RECORDS * 1e9 / Listeners.TOOK.take());
                }
            }
        }
        kafka.destroy();
        System.exit(0);
    }
}
