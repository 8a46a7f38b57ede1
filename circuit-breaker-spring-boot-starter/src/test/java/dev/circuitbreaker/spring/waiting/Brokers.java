package dev.circuitbreaker.spring.waiting;

import jakarta.jms.JMSException;
import jakarta.jms.Session;
import jakarta.jms.TextMessage;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Enumeration;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.activemq.artemis.core.config.impl.ConfigurationImpl;
import org.apache.activemq.artemis.core.server.embedded.EmbeddedActiveMQ;
import org.apache.activemq.artemis.jms.client.ActiveMQConnectionFactory;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.springframework.context.SmartLifecycle;
import org.springframework.jms.core.JmsTemplate;
import org.springframework.jms.listener.DefaultMessageListenerContainer;
import org.springframework.jms.listener.SessionAwareMessageListener;
import org.springframework.kafka.core.DefaultKafkaConsumerFactory;
import org.springframework.kafka.core.DefaultKafkaProducerFactory;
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
                "group.initial.rebalance.delay.ms",
                "0",
                "offsets.topic.num.partitions",
                "1",
                "transaction.state.log.num.partitions",
                "1",
                "transaction.state.log.replication.factor",
                "1",
                "transaction.state.log.min.isr",
                "1",
                "log.cleaner.enable",
                "false"));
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

    @SuppressWarnings("FutureReturnValueIgnored") // Closing the producer waits.
    void sendToTwoPartitions(String topic, List<String> messages) {
        kafka.addTopics(new NewTopic(topic, 2, (short) 1));
        Map<String, Object> settings = Map.of("bootstrap.servers", kafka.getBrokersAsString());
        try (var producer = new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
            IntStream.range(0, messages.size())
                    .forEach(i -> producer.send(new ProducerRecord<>(topic, i % 2, "key", messages.get(i))));
        }
    }

    SmartLifecycle container(String queue, Consumer<String> listener) {
        if (queue.startsWith("jms")) {
            return jmsContainer(queue, true, listener); // Transacted, as Boot has it.
        }
        var properties = new ContainerProperties(queue);
        properties.setMessageListener((MessageListener<String, String>) message -> listener.accept(message.value()));
        return new KafkaMessageListenerContainer<>(consumers(queue), properties);
    }

    SmartLifecycle jmsContainer(String queue, boolean transacted, Consumer<String> listener) {
        var container = new DefaultMessageListenerContainer();
        container.setConnectionFactory(jms);
        container.setDestinationName(queue);
        container.setSessionTransacted(transacted);
        container.setSessionAcknowledgeMode(Session.CLIENT_ACKNOWLEDGE);
        container.setMessageListener(
                (SessionAwareMessageListener<TextMessage>) (message, session) -> listener.accept(message.getText()));
        return container;
    }

    DefaultKafkaConsumerFactory<String, String> consumers(String group) {
        Map<String, Object> settings = Map.of(
                "bootstrap.servers",
                kafka.getBrokersAsString(),
                "group.id",
                group,
                "auto.offset.reset",
                "earliest",
                "isolation.level",
                "read_committed",
                "heartbeat.interval.ms",
                200,
                "max.poll.interval.ms",
                group.endsWith("evicted") ? 1_500 : 300_000);
        return new DefaultKafkaConsumerFactory<>(settings, StringDeserializer::new, StringDeserializer::new);
    }

    DefaultKafkaProducerFactory<String, String> transactions(String prefix) {
        var producers = new DefaultKafkaProducerFactory<>(
                Map.of("bootstrap.servers", kafka.getBrokersAsString()),
                new StringSerializer(),
                new StringSerializer());
        producers.setTransactionIdPrefix(prefix);
        return producers;
    }

    /** Sends in the session of the listener that calls it. */
    void sendInSession(String queue, String message) {
        var template = new JmsTemplate(jms);
        template.setSessionTransacted(true);
        template.convertAndSend(queue, message);
    }

    List<String> committed(String queue) {
        List<String> found = new ArrayList<>();
        if (queue.startsWith("jms")) {
            try (var session = jms.createContext();
                    var browser = session.createBrowser(session.createQueue(queue))) {
                for (Enumeration<?> all = browser.getEnumeration(); all.hasMoreElements(); ) {
                    found.add(((TextMessage) all.nextElement()).getText());
                }
            } catch (JMSException broken) {
                throw new IllegalStateException(broken);
            }
            return found;
        }
        var partition = new TopicPartition(queue, 0);
        try (var reader = consumers(queue).createConsumer()) {
            reader.assign(List.of(partition));
            reader.seekToBeginning(List.of(partition));
            for (long end = reader.endOffsets(List.of(partition)).get(partition); reader.position(partition) < end; ) {
                reader.poll(Duration.ofMillis(100)).forEach(record -> found.add(record.value()));
            }
        }
        return found;
    }

    void stop() throws Exception {
        jms.close();
        artemis.stop();
        kafka.destroy();
    }
}
