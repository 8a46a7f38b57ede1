package dev.circuitbreaker.spring.aop.waiting;

import java.util.HashMap;
import java.util.List;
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
        deliver(item, item != null && item.offset == record.offset(), record.offset());
        return record;
    }

    @Override
    public ConsumerRecords<K, V> intercept(ConsumerRecords<K, V> records, Consumer<K, V> consumer) {
        Item item = failed.get().remove(BATCHES);
        List<Long> firsts = records.partitions().stream()
                .map(records::records)
                .filter(some -> !some.isEmpty())
                .map(some -> some.get(0).offset())
                .toList();
        deliver(item, item != null && firsts.contains(item.offset), firsts.isEmpty() ? -1 : firsts.get(0));
        return records;
    }

    private void deliver(@Nullable Item earlier, boolean isSame, long offset) {
        if (earlier != null && !isSame) {
            earlier.finish();
        }
        (earlier != null && isSame ? earlier : new Item(offset, stopped)).deliver();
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
