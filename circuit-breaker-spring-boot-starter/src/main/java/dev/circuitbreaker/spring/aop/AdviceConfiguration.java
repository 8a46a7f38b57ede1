package dev.circuitbreaker.spring.aop;

import dev.circuitbreaker.spring.setup.Warnings;
import org.springframework.aop.config.AopConfigUtils;
import org.springframework.aop.framework.AopInfrastructureBean;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.ImportBeanDefinitionRegistrar;
import org.springframework.context.annotation.Role;
import org.springframework.core.Ordered;
import org.springframework.core.type.AnnotationMetadata;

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

    private static final String ORDER = "circuit-breaker.order";

    private final ConfigurableApplicationContext context;
    private final Warnings warnings;
    private final Declarations declarations;

    AdviceConfiguration(ConfigurableApplicationContext context, Warnings warnings) {
        this.context = context;
        this.warnings = warnings;
        this.declarations = new Declarations(context.getBeanFactory());
    }

    /** The keys have been checked by the time that there is a {@link Warnings} bean. */
    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    ProtectionAdvisor circuitProtectedAdvisor() {
        Binder keys = Binder.get(context.getEnvironment());
        boolean observed =
                keys.bind("circuit-breaker.observations.enabled", Boolean.class).orElse(false);
        boolean ordered = context.getEnvironment().containsProperty(ORDER);
        ProtectionInterceptor interceptor =
                new ProtectionInterceptor(declarations, context.getBeanFactory(), observed, ordered);
        return new ProtectionAdvisor(
                declarations, interceptor, keys.bind(ORDER, Integer.class).orElse(DEFAULT_ORDER));
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    WaitingAdvisor circuitProtectedWaiting() {
        return new WaitingAdvisor(declarations, context, warnings);
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    AnnotatedBeans circuitProtectedBeans() {
        return new AnnotatedBeans(declarations, context.getBeanFactory(), warnings);
    }

    /** Without this, {@code spring.aop.auto=false} would switch protection off without a word. */
    static final class ProxyCreator implements ImportBeanDefinitionRegistrar {
        @Override
        public void registerBeanDefinitions(AnnotationMetadata metadata, BeanDefinitionRegistry registry) {
            AopConfigUtils.registerAutoProxyCreatorIfNecessary(registry);
        }
    }
}
