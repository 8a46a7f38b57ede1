package dev.circuitbreaker.spring.aop;

import dev.circuitbreaker.core.CircuitBreakerRegistry;
import dev.circuitbreaker.spring.setup.Warnings;
import io.micrometer.observation.ObservationRegistry;
import org.springframework.aop.config.AopConfigUtils;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.ImportBeanDefinitionRegistrar;
import org.springframework.context.annotation.Role;
import org.springframework.core.Ordered;
import org.springframework.core.env.Environment;
import org.springframework.core.type.AnnotationMetadata;

/** Internal. The beans behind the annotation. They are made very early, so they ask for the registry only later. */
@Configuration(proxyBeanMethods = false)
@Role(BeanDefinition.ROLE_INFRASTRUCTURE)
@Import(AdviceConfiguration.ProxyCreator.class)
public class AdviceConfiguration {
    /** Inside method security (orders below 1000), and outside transactions. {@link Placement} puts caching ahead of it. */
    public static final int DEFAULT_ORDER = Ordered.LOWEST_PRECEDENCE - 1000;

    AdviceConfiguration() {}

    /** Internal. Where the advice sits among others, and whether each call is an observation. */
    public record AdviceSettings(int order, boolean observed) {}

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static Declarations circuitProtectedDeclarations(ConfigurableListableBeanFactory beans) {
        return new Declarations(beans);
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static ProtectionAdvisor circuitProtectedAdvisor(
            Declarations declarations,
            ObjectProvider<CircuitBreakerRegistry> registry,
            ObjectProvider<ObservationRegistry> observations,
            AdviceSettings settings,
            Environment environment) {
        ProtectionInterceptor interceptor = new ProtectionInterceptor(
                declarations,
                registry::getObject,
                () -> settings.observed ? observations.getIfAvailable() : null,
                environment.containsProperty("circuit-breaker.order"));
        return new ProtectionAdvisor(declarations, interceptor, settings.order);
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static AnnotatedBeans circuitProtectedBeans(
            Declarations declarations, ConfigurableListableBeanFactory beans, Warnings warnings) {
        return new AnnotatedBeans(declarations, beans, warnings);
    }

    /** Without this, {@code spring.aop.auto=false} would switch protection off without a word. */
    static final class ProxyCreator implements ImportBeanDefinitionRegistrar {
        @Override
        public void registerBeanDefinitions(AnnotationMetadata metadata, BeanDefinitionRegistry registry) {
            AopConfigUtils.registerAutoProxyCreatorIfNecessary(registry);
        }
    }
}
