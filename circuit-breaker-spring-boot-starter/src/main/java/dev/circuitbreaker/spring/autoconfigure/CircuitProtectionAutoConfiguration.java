package dev.circuitbreaker.spring.autoconfigure;

import static java.util.Objects.requireNonNullElse;

import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.CircuitBreakerFactory;
import dev.circuitbreaker.core.CircuitBreakerListener;
import dev.circuitbreaker.core.CircuitBreakerRegistry;
import dev.circuitbreaker.core.Ticker;
import dev.circuitbreaker.spring.CircuitBreakerConfigCustomizer;
import dev.circuitbreaker.spring.actuate.EndpointConfiguration;
import dev.circuitbreaker.spring.aop.AdviceConfiguration;
import dev.circuitbreaker.spring.aop.AnnotatedBeans;
import dev.circuitbreaker.spring.http.HostBreakers;
import dev.circuitbreaker.spring.http.HttpClientsConfiguration;
import dev.circuitbreaker.spring.http.HttpOutcomes;
import dev.circuitbreaker.spring.http.RefusalAdvice;
import dev.circuitbreaker.spring.metrics.BreakerMeters;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.Optional;
import java.util.Set;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Role;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.Environment;
import org.springframework.http.ProblemDetail;
import org.springframework.web.client.RestClient;

/** The starter's entry point. Its bean names keep clear of Resilience4j's, so that both can run in one application. */
@AutoConfiguration
public class CircuitProtectionAutoConfiguration {
    CircuitProtectionAutoConfiguration() {}

    @Bean
    ServiceConfigs circuitProtectedConfigs(ConfigurableEnvironment environment) {
        return new ServiceConfigs(environment);
    }

    @Bean
    @ConditionalOnMissingBean
    CircuitBreakerFactory circuitProtectedFactory(
            ServiceConfigs configs,
            ObjectProvider<Ticker> ticker,
            ObjectProvider<CircuitBreakerConfigCustomizer> customizers,
            ListableBeanFactory beans) {
        CircuitBreakerFactory.Builder builder = CircuitBreakerFactory.builder()
                .defaultsBy(name -> {
                    CircuitBreakerConfig.Builder config = configs.configFor(name).toBuilder();
                    customizers.orderedStream().forEach(customizer -> customizer.customize(name, config));
                    return config.build();
                })
                .classifier(new HttpOutcomes());
        ticker.ifAvailable(builder::ticker);
        // Listeners are fetched when needed, so that one may depend on the registry without a cycle.
        for (String name : beans.getBeanNamesForType(CircuitBreakerListener.class)) {
            builder.listener(
                    change -> beans.getBean(name, CircuitBreakerListener.class).onStateChange(change));
        }
        return builder.build();
    }

    @Bean
    @ConditionalOnMissingBean
    CircuitBreakerRegistry circuitProtectedRegistry(CircuitBreakerFactory factory) {
        return new CircuitBreakerRegistry(factory);
    }

    @Bean
    StartupBreakers circuitProtectedStartup(
            CircuitBreakerRegistry registry, ServiceConfigs configs, ObjectProvider<AnnotatedBeans> annotated) {
        return new StartupBreakers(
                registry,
                configs,
                () -> annotated.stream()
                        .findFirst()
                        .map(AnnotatedBeans::breakerNames)
                        .orElse(Set.of()));
    }

    @Configuration(proxyBeanMethods = false)
    @Conditional(Switch.Enabled.class)
    @Import(AdviceConfiguration.class)
    static class WithAdvice {
        @Bean
        @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
        static AdviceConfiguration.AdviceOrder circuitProtectedOrder(Environment environment) {
            return new AdviceConfiguration.AdviceOrder(requireNonNullElse(
                    new StrictBinder(environment).find("circuit-breaker.order", Integer.class),
                    AdviceConfiguration.DEFAULT_ORDER));
        }
    }

    @Configuration(proxyBeanMethods = false)
    @Conditional({Switch.Enabled.class, Switch.HttpClients.class})
    @ConditionalOnClass(RestClient.class)
    @Import(HttpClientsConfiguration.class)
    static class WithHttpClients {
        @Bean
        HostBreakers circuitProtectedHosts(
                CircuitBreakerRegistry registry, ServiceConfigs configs, StartupBreakers names) {
            return new HostBreakers(
                    registry,
                    (host, port) -> Optional.ofNullable(configs.hosts().serviceOf(host, port))
                            .map(names::breakerName)
                            .orElse(null));
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnWebApplication
    @ConditionalOnClass(ProblemDetail.class)
    static class WithWeb {
        @Bean
        RefusalAdvice circuitProtectedRefusalAdvice() {
            return new RefusalAdvice();
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(ConditionalOnAvailableEndpoint.class)
    @Import(EndpointConfiguration.class)
    static class WithActuator {}

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(MeterRegistry.class)
    static class WithMicrometer {
        @Bean
        BreakerMeters circuitProtectedMeters(CircuitBreakerRegistry registry) {
            return new BreakerMeters(registry);
        }
    }
}
