package dev.circuitbreaker.spring.aop.waiting;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Method;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.aot.hint.MemberCategory;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.context.SmartLifecycle;
import org.springframework.kafka.config.KafkaListenerEndpointRegistry;
import org.springframework.kafka.listener.AbstractMessageListenerContainer;
import org.springframework.kafka.listener.AfterRollbackProcessor;
import org.springframework.kafka.listener.BatchInterceptor;
import org.springframework.kafka.listener.CommonErrorHandler;
import org.springframework.kafka.listener.CompositeBatchInterceptor;
import org.springframework.kafka.listener.CompositeRecordInterceptor;
import org.springframework.kafka.listener.ContainerProperties;
import org.springframework.kafka.listener.DefaultAfterRollbackProcessor;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.kafka.listener.MessageListenerContainer;
import org.springframework.kafka.listener.RecordInterceptor;
import org.springframework.util.ReflectionUtils;

/** Internal. Fits the Kafka containers, just before they start, to hand records back. It leaves alone an application with no work that can wait. */
public final class KafkaContainers implements SmartLifecycle {
    private final ListableBeanFactory beans;
    private final WaitingMethods methods;
    private volatile boolean fitted;
    private volatile boolean running;

    public KafkaContainers(ListableBeanFactory beans, WaitingMethods methods) {
        this.beans = beans;
        this.methods = methods;
    }

    @Override
    public void start() {
        boolean again = fitted;
        fitted = true;
        running = true;
        if (again || !methods.exist()) {
            return;
        }
        Set<MessageListenerContainer> all =
                new HashSet<>(beans.getBeansOfType(MessageListenerContainer.class, false, false)
                        .values());
        beans.getBeansOfType(KafkaListenerEndpointRegistry.class, false, false)
                .values()
                .forEach(registry -> all.addAll(registry.getListenerContainers()));
        for (MessageListenerContainer each : all) {
            if (each instanceof AbstractMessageListenerContainer<?, ?> container && !container.isRunning()) {
                fit(container);
            }
        }
    }

    @SuppressWarnings({"unchecked", "removal"}) // A container still honours its older kind of transaction manager.
    private <K, V> void fit(AbstractMessageListenerContainer<K, V> container) {
        ContainerProperties settings = container.getContainerProperties();
        if (settings.isAsyncAcks()) {
            // It polls for nothing until each record has been acknowledged, so one that went back would never come
            // again.
            return;
        }
        KafkaItems<K, V> items = new KafkaItems<>(container);
        RecordInterceptor<K, V> forRecords = (RecordInterceptor<K, V>) get(container, "getRecordInterceptor");
        BatchInterceptor<K, V> forBatches = (BatchInterceptor<K, V>) get(container, "getBatchInterceptor");
        container.setRecordInterceptor(
                forRecords == null ? items : new CompositeRecordInterceptor<>(items, forRecords));
        container.setBatchInterceptor(forBatches == null ? items : new CompositeBatchInterceptor<>(items, forBatches));

        CommonErrorHandler own = container.getCommonErrorHandler();
        boolean transacted =
                settings.getKafkaAwareTransactionManager() != null || settings.getTransactionManager() != null;
        if (own != null || !transacted) {
            container.setCommonErrorHandler(
                    guard(CommonErrorHandler.class, own != null ? own : new DefaultErrorHandler(), own == null));
        }
        if (transacted) {
            var processor = container.getAfterRollbackProcessor();
            container.setAfterRollbackProcessor(
                    guard(AfterRollbackProcessor.class, processor, own == null && !isOwn(processor)));
        }
    }

    /** A container makes a default one for itself, so the application's is known only by its class, or by being a bean. */
    private boolean isOwn(AfterRollbackProcessor<?, ?> processor) {
        return processor.getClass() != DefaultAfterRollbackProcessor.class
                || beans.getBeansOfType(AfterRollbackProcessor.class, false, false)
                        .containsValue(processor);
    }

    private static <T> T guard(Class<T> type, Object handler, boolean isDefault) {
        ProxyFactory proxies = new ProxyFactory(type, new KafkaHandBack(isDefault));
        proxies.setTarget(handler);
        return type.cast(proxies.getProxy(KafkaContainers.class.getClassLoader()));
    }

    /** These getters are protected before Spring Kafka 4. */
    private static @Nullable Object get(Object container, String getter) {
        Method method = requireNonNull(ReflectionUtils.findMethod(AbstractMessageListenerContainer.class, getter));
        ReflectionUtils.makeAccessible(method);
        return ReflectionUtils.invokeMethod(method, container);
    }

    @Override
    public void stop() {
        running = false;
    }

    @Override
    public boolean isRunning() {
        return running;
    }

    @Override
    public int getPhase() {
        return Integer.MIN_VALUE;
    }

    /** Internal. */
    public static final class Hints implements RuntimeHintsRegistrar {
        @Override
        public void registerHints(RuntimeHints hints, @Nullable ClassLoader loader) {
            hints.reflection()
                    .registerType(AbstractMessageListenerContainer.class, MemberCategory.INVOKE_DECLARED_METHODS);
            for (Class<?> type : List.of(CommonErrorHandler.class, AfterRollbackProcessor.class)) {
                hints.proxies().registerJdkProxy(AopProxyUtils.completeJdkProxyInterfaces(type));
                hints.reflection().registerType(type, MemberCategory.INVOKE_PUBLIC_METHODS);
            }
        }
    }
}
