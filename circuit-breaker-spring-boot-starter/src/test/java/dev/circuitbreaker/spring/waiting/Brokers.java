package dev.circuitbreaker.spring.waiting;

import jakarta.jms.TextMessage;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.activemq.artemis.core.config.impl.ConfigurationImpl;
import org.apache.activemq.artemis.core.server.embedded.EmbeddedActiveMQ;
import org.apache.activemq.artemis.jms.client.ActiveMQConnectionFactory;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.springframework.context.SmartLifecycle;
import org.springframework.jms.listener.DefaultMessageListenerContainer;
import org.springframework.jms.listener.SessionAwareMessageListener;
import org.springframework.kafka.core.DefaultKafkaConsumerFactory;
import org.springframework.kafka.listener.ContainerProperties;
import org.springframework.kafka.listener.KafkaMessageListenerContainer;
import org.springframework.kafka.listener.MessageListener;
import org.springframework.kafka.test.EmbeddedKafkaKraftBroker;

/** Kafka and Artemis in this JVM, and containers with their default error handling. A queue's name says which it is on. */
final class Brokers {
    private final EmbeddedKafkaKraftBroker kafka = new EmbeddedKafkaKraftBroker(1, 1);
    private final EmbeddedActiveMQ artemis = new EmbeddedActiveMQ();
    private final ActiveMQConnectionFactory jms = new ActiveMQConnectionFactory("vm://0");

    Brokers(Path folder) throws Exception {
        kafka.brokerProperties(Map.of(
                "group.initial.rebalance.delay.ms", "0",
                "offsets.topic.num.partitions", "1",
                "log.cleaner.enable", "false"));
        kafka.afterPropertiesSet();
        var settings = new ConfigurationImpl();
        settings.setBrokerInstance(folder.toFile());
        settings.setPersistenceEnabled(false).setSecurityEnabled(false).setJMXManagementEnabled(false);
        settings.addAcceptorConfiguration("in-vm", "vm://0");
        artemis.setConfiguration(settings).start();
    }

    @SuppressWarnings("FutureReturnValueIgnored") // Closing the producer waits, and the tests miss a lost message.
    void send(String queue, List<String> messages) {
        if (queue.startsWith("jms")) {
            try (var session = jms.createContext()) {
                messages.forEach(text -> session.createProducer().send(session.createQueue(queue), text));
            }
            return;
        }
        kafka.addTopics(queue);
        Map<String, Object> settings = Map.of("bootstrap.servers", kafka.getBrokersAsString());
        try (var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
            messages.forEach(text -> producer.send(new ProducerRecord<>(queue, text)));
        }
    }

    SmartLifecycle container(String queue, Consumer<String> listener) {
        if (queue.startsWith("jms")) {
            var container = new DefaultMessageListenerContainer();
            container.setConnectionFactory(jms);
            container.setDestinationName(queue);
            container.setSessionTransacted(true); // As Boot does.
            container.setMessageListener((SessionAwareMessageListener<TextMessage>)
                    (message, session) -> listener.accept(message.getText()));
            return container;
        }
        Map<String, Object> settings = Map.of(
                "bootstrap.servers",
                kafka.getBrokersAsString(),
                "group.id",
                queue,
                "auto.offset.reset",
                "earliest",
                "heartbeat.interval.ms",
                200,
                "max.poll.interval.ms",
                queue.endsWith("evicted") ? 1_500 : 300_000);
        var properties = new ContainerProperties(queue);
        properties.setMessageListener((MessageListener<String, String>) message -> listener.accept(message.value()));
        return new KafkaMessageListenerContainer<>(
                new DefaultKafkaConsumerFactory<>(settings, new StringDeserializer(), new StringDeserializer()),
                properties);
    }

    void stop() throws Exception {
        jms.close();
        artemis.stop();
        kafka.destroy();
    }
}
