package dev.circuitbreaker.spring.aop.waiting;

import static java.util.Objects.requireNonNull;

import dev.circuitbreaker.core.util.Causes;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;
import org.springframework.core.log.LogAccessor;
import org.springframework.kafka.KafkaException;
import org.springframework.kafka.listener.BatchListenerFailedException;
import org.springframework.kafka.listener.SeekUtils;

/**
 * Stands before a container's error handler, or its processor after a rollback. A record that is only waiting for a service goes
 * back to the consumer from here, so the handler counts no delivery of it.
 *
 * @param isDefault whether the handler is Kafka's default one, which would skip the record
 */
record KafkaHandBack(boolean isDefault) implements MethodInterceptor {
    private static final LogAccessor LOG = new LogAccessor(KafkaHandBack.class);

    @Override
    public @Nullable Object invoke(MethodInvocation call) throws Throwable {
        String name = call.getMethod().getName();
        Item item = Item.current();
        Exception thrown = argument(call, Exception.class);
        if (item == null
                || thrown == null
                || name.equals("handleOtherException")
                || !item.isWantedBack(thrown, isDefault)) {
            return call.proceed();
        }
        Iterable<?> given = argument(call, Iterable.class);
        if (given == null || name.endsWith("ReturnRemaining")) {
            // The container keeps these records itself, and pauses until it has delivered them again.
            return given == null ? (Object) false : given;
        }
        List<ConsumerRecord<?, ?>> records = new ArrayList<>();
        given.forEach(record -> records.add((ConsumerRecord<?, ?>) record));
        int done = name.equals("handleBatch") ? recordsDone(records, thrown) : 0;
        SeekUtils.doSeeksToBegin(
                records.subList(done, records.size()), requireNonNull(argument(call, Consumer.class)), LOG);
        if (name.startsWith("process")) {
            return null;
        }
        // The container commits a record whose error handler returns.
        throw new KafkaException("The record is waiting for a service", KafkaException.Level.DEBUG, thrown);
    }

    /** A batch listener may say at which record it has failed. */
    private static int recordsDone(List<ConsumerRecord<?, ?>> records, Exception thrown) {
        return Causes.of(thrown)
                .filter(BatchListenerFailedException.class::isInstance)
                .map(BatchListenerFailedException.class::cast)
                .map(failed -> failed.getRecord() == null ? failed.getIndex() : records.indexOf(failed.getRecord()))
                .filter(index -> index >= 0 && index < records.size())
                .findFirst()
                .orElse(0);
    }

    private static <T> @Nullable T argument(MethodInvocation call, Class<T> type) {
        return Stream.of(call.getArguments())
                .filter(type::isInstance)
                .map(type::cast)
                .findFirst()
                .orElse(null);
    }
}
