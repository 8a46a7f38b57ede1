package dev.circuitbreaker.spring.aop;

import dev.circuitbreaker.spring.aop.check.AnnotatedBeans;
import dev.circuitbreaker.spring.aop.invoke.ProtectionAdvisor;
import dev.circuitbreaker.spring.aop.invoke.ProtectionInterceptor;
import dev.circuitbreaker.spring.aop.read.Declarations;
import dev.circuitbreaker.spring.aop.waiting.KafkaContainers;
import dev.circuitbreaker.spring.aop.waiting.WaitingAdvisor;
import dev.circuitbreaker.spring.aop.waiting.WaitingMethods;
import dev.circuitbreaker.spring.setup.SetupException;
import dev.circuitbreaker.spring.setup.Warnings;
import org.springframework.aop.config.AopConfigUtils;
import org.springframework.aop.framework.AopInfrastructureBean;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.SmartLifecycle;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.ImportBeanDefinitionRegistrar;
import org.springframework.context.annotation.ImportRuntimeHints;
import org.springframework.context.annotation.Role;
import org.springframework.core.Ordered;
import org.springframework.core.type.AnnotationMetadata;
import org.springframework.util.NumberUtils;

/**
 * Internal. The beans behind the annotations. They are made very early, so they ask for the registry only later. They share
 * fields, since each injection at that time searches all of the application's beans.
 */
@Configuration(proxyBeanMethods = false)
@Role(BeanDefinition.ROLE_INFRASTRUCTURE)
@Import(AdviceConfiguration.ProxyCreator.class)
public class AdviceConfiguration implements AopInfrastructureBean {
    /** Inside method security (orders below 1000), and outside transactions. {@link Placement} puts caching ahead of it. */
    public static final int DEFAULT_ORDER = Ordered.LOWEST_PRECEDENCE - 1000;

    /** The name of the place that Resilience4j's own breaker has: inside its retry, and outside its time limiter. */
    private static final String INSIDE_RETRY = "inside-retry";

    private final ConfigurableApplicationContext context;
    private final Warnings warnings;
    private final Declarations declarations;
    private final WaitingMethods waiting;

    AdviceConfiguration(ConfigurableApplicationContext context, Warnings warnings) {
        this.context = context;
        this.warnings = warnings;
        this.declarations = new Declarations(context.getBeanFactory());
        this.waiting = new WaitingMethods(declarations, context.getEnvironment());
    }

    /** The keys have been checked by the time that there is a {@link Warnings} bean. */
    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    ProtectionAdvisor circuitProtectedAdvisor() {
        Binder keys = Binder.get(context.getEnvironment());
        boolean observed =
                keys.bind("circuit-breaker.observations.enabled", Boolean.class).orElse(false);
        String order = keys.bind("circuit-breaker.order", String.class).orElse(null);
        boolean named = order != null && order.matches("(?i)\\s*inside[-_]?retry\\s*");
        ProtectionInterceptor interceptor =
                new ProtectionInterceptor(declarations, context.getBeanFactory(), observed, order != null && !named);
        return new ProtectionAdvisor(
                declarations,
                interceptor,
                order == null ? DEFAULT_ORDER : named ? Ordered.LOWEST_PRECEDENCE - 4 : number(order));
    }

    private static int number(String order) {
        try {
            return NumberUtils.parseNumber(order, Integer.class);
        } catch (IllegalArgumentException other) {
            throw new SetupException(
                    "circuit-breaker.order is '" + order + "'.", "Give a whole number, or " + INSIDE_RETRY + ".");
        }
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    WaitingAdvisor circuitProtectedWaiting() {
        return new WaitingAdvisor(waiting);
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    @ConditionalOnClass(name = "org.springframework.kafka.listener.AbstractMessageListenerContainer")
    @ImportRuntimeHints(KafkaContainers.Hints.class)
    SmartLifecycle circuitProtectedKafka() {
        return new KafkaContainers(context.getBeanFactory(), waiting);
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    AnnotatedBeans circuitProtectedBeans() {
        return new AnnotatedBeans(declarations, waiting, context.getBeanFactory(), warnings);
    }

    /** Without this, {@code spring.aop.auto=false} would switch protection off without a word. */
    static final class ProxyCreator implements ImportBeanDefinitionRegistrar {
        @Override
        public void registerBeanDefinitions(AnnotationMetadata metadata, BeanDefinitionRegistry registry) {
            AopConfigUtils.registerAutoProxyCreatorIfNecessary(registry);
        }
    }
}
