package dev.circuitbreaker.spring.aop.waiting;

import java.util.HashMap;
import java.util.Map;
import java.util.function.BooleanSupplier;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.springframework.kafka.listener.BatchInterceptor;
import org.springframework.kafka.listener.MessageListenerContainer;
import org.springframework.kafka.listener.RecordInterceptor;

/** Tells each consumer thread of one container which {@link Item} it is on, and recognises one that has failed before. */
final class KafkaItems<K, V> implements RecordInterceptor<K, V>, BatchInterceptor<K, V> {
    /** A batch that comes again has more records, so a consumer's batches all have this one place. */
    private static final TopicPartition BATCHES = new TopicPartition("", -1);

    private final BooleanSupplier stopped;

    /** At most one item for each partition. */
    private final ThreadLocal<Map<TopicPartition, Item>> failed = ThreadLocal.withInitial(HashMap::new);

    KafkaItems(MessageListenerContainer container) {
        this.stopped = () -> !container.isRunning();
    }

    @Override
    public ConsumerRecord<K, V> intercept(ConsumerRecord<K, V> record, Consumer<K, V> consumer) {
        Map<TopicPartition, Item> earlier = failed.get();
        Item item = earlier.isEmpty() ? null : earlier.remove(placeOf(record));
        deliver(item, record);
        return record;
    }

    @Override
    public ConsumerRecords<K, V> intercept(ConsumerRecords<K, V> records, Consumer<K, V> consumer) {
        deliver(
                failed.get().remove(BATCHES),
                records.isEmpty() ? null : records.iterator().next());
        return records;
    }

    /** A batch is known by its first record, so that an earlier failure's place in it still holds. */
    private void deliver(@Nullable Item earlier, @Nullable ConsumerRecord<K, V> first) {
        Item.Place place = first == null
                ? new Item.Place("", -1, -1)
                : new Item.Place(first.topic(), first.partition(), first.offset());
        boolean isSame = earlier != null && earlier.place.equals(place);
        if (earlier != null && !isSame) {
            earlier.finish();
        }
        (earlier != null && isSame ? earlier : new Item(place, stopped)).deliver();
    }

    @Override
    public void failure(ConsumerRecord<K, V> record, Exception thrown, Consumer<K, V> consumer) {
        keep(placeOf(record));
    }

    @Override
    public void failure(ConsumerRecords<K, V> records, Exception thrown, Consumer<K, V> consumer) {
        keep(BATCHES);
    }

    private void keep(TopicPartition place) {
        Item item = Item.current();
        if (item != null) {
            failed.get().put(place, item);
        }
    }

    private static TopicPartition placeOf(ConsumerRecord<?, ?> record) {
        return new TopicPartition(record.topic(), record.partition());
    }

    /** The container calls this after each poll's records. */
    @Override
    public void clearThreadState(Consumer<?, ?> consumer) {
        Item.leaveThread();
        if (failed.get().isEmpty() || stopped.getAsBoolean()) {
            failed.get().values().forEach(Item::finish);
            failed.remove();
        }
    }
}
