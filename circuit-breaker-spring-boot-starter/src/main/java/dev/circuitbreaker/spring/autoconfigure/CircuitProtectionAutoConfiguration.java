package dev.circuitbreaker.spring.autoconfigure;

import dev.circuitbreaker.core.CircuitBreakerFactory;
import dev.circuitbreaker.core.CircuitBreakerRegistry;
import dev.circuitbreaker.core.Ticker;
import dev.circuitbreaker.core.engine.Gate;
import dev.circuitbreaker.core.engine.Host;
import dev.circuitbreaker.spring.CircuitBreakerConfigCustomizer;
import dev.circuitbreaker.spring.actuate.EndpointConfiguration;
import dev.circuitbreaker.spring.aop.AdviceConfiguration;
import dev.circuitbreaker.spring.balancer.BalancerConfiguration;
import dev.circuitbreaker.spring.fleet.FleetConfiguration;
import dev.circuitbreaker.spring.fleet.FleetName;
import dev.circuitbreaker.spring.fleet.StartWait;
import dev.circuitbreaker.spring.http.HostBreakers;
import dev.circuitbreaker.spring.http.HttpClientsConfiguration;
import dev.circuitbreaker.spring.http.RefusalAdvice;
import dev.circuitbreaker.spring.jdbc.GuardedTransactions;
import dev.circuitbreaker.spring.jdbc.ProtectedDataSources;
import dev.circuitbreaker.spring.metrics.BreakerMeters;
import dev.circuitbreaker.spring.setup.InstanceName;
import dev.circuitbreaker.spring.setup.Warnings;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.Locale;
import java.util.Objects;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.cloud.context.environment.EnvironmentChangeEvent;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationListener;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Lazy;
import org.springframework.context.annotation.Role;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.Environment;
import org.springframework.http.ProblemDetail;
import org.springframework.jdbc.datasource.DelegatingDataSource;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.web.client.RestClient;

/** The starter's entry point. Its bean names keep clear of Resilience4j's, so that both can run in one application. */
@AutoConfiguration
public class CircuitProtectionAutoConfiguration {
    CircuitProtectionAutoConfiguration() {}

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static Warnings circuitProtectedWarnings(LiveConfigs configs) {
        return configs.properties().warnings();
    }

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static LiveConfigs circuitProtectedConfigs(
            ConfigurableEnvironment environment, ObjectProvider<CircuitBreakerConfigCustomizer> customizers) {
        // This bean is made before any breaker, whoever makes the factory.
        Host.install(new SpringHost());
        return new LiveConfigs(environment, customizers);
    }

    @Bean
    @ConditionalOnMissingBean
    CircuitBreakerFactory circuitProtectedFactory(
            LiveConfigs configs, ObjectProvider<Ticker> ticker, ConfigurableApplicationContext beans) {
        CircuitBreakerFactory.Builder builder = CircuitBreakerFactory.builder()
                .defaultsBy(configs::configFor)
                .classifier(new Classifiers(beans))
                .listener(beans::publishEvent);

        ticker.ifAvailable(builder::ticker);
        new ListenerBeans(beans).each().forEach(builder::listener);
        return builder.build();
    }

    @Bean
    @ConditionalOnMissingBean
    CircuitBreakerRegistry circuitProtectedRegistry(CircuitBreakerFactory factory) {
        return new CircuitBreakerRegistry(factory);
    }

    @Bean
    @Lazy(false)
    DisposableBean circuitProtectedStop(CircuitBreakerRegistry registry) {
        return () ->
                registry.getAll().forEach(breaker -> Gate.of(breaker).service().stop());
    }

    @Bean
    InstanceName circuitProtectedInstance(LiveConfigs configs, Environment environment) {
        return new InstanceName(configs.properties().bound().fleet().instanceName(), environment);
    }

    @Bean
    StartupBreakers circuitProtectedStartup(
            CircuitBreakerRegistry registry, LiveConfigs configs, ConfigurableApplicationContext context) {
        return new StartupBreakers(registry, configs, context.getBeanFactory());
    }

    @Configuration(proxyBeanMethods = false)
    @Conditional(Switch.Enabled.class)
    @Import(AdviceConfiguration.class)
    static class WithAdvice {}

    @Configuration(proxyBeanMethods = false)
    @Conditional({Switch.Enabled.class, Switch.HttpClients.class})
    @ConditionalOnClass(RestClient.class)
    @Import(HttpClientsConfiguration.class)
    static class WithHttpClients {
        @Bean
        HostBreakers circuitProtectedHosts(
                CircuitBreakerRegistry registry, LiveConfigs configs, StartupBreakers names) {
            HostBreakers.Names services = (host, port, balanced) -> {
                ServiceConfigs now = configs.properties();
                String listed = now.hosts().serviceOf(host, port);
                // The service that has the replicas as its keys, unless the request would lose its settings by that.
                boolean ownName = listed == null
                        && balanced
                        && now.bound().loadBalancer().enabled()
                        && (now.isConfigured(host) || !now.isConfigured(HostBreakers.NAME));
                return ownName ? names.breakerName(host) : listed == null ? null : names.breakerName(listed);
            };
            return new HostBreakers(
                    registry,
                    services,
                    () -> configs.properties().bound().httpClients().retry());
        }
    }

    @Configuration(proxyBeanMethods = false)
    @Conditional({Switch.Enabled.class, Switch.LoadBalancer.class})
    @ConditionalOnClass(name = "org.springframework.cloud.loadbalancer.core.ServiceInstanceListSupplier")
    @Import(BalancerConfiguration.class)
    static class WithLoadBalancer {
        @Bean
        BalancerConfiguration.Services circuitProtectedBalancedServices(
                CircuitBreakerRegistry registry, StartupBreakers names) {
            return id -> registry.get(names.breakerName(id.toLowerCase(Locale.ROOT)));
        }
    }

    @Configuration(proxyBeanMethods = false)
    @Conditional(Switch.Enabled.class)
    @ConditionalOnClass(DelegatingDataSource.class)
    static class WithDataSources {
        @Bean
        @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
        static ProtectedDataSources circuitProtectedDataSources(
                ConfigurableApplicationContext context, LiveConfigs configs) {
            return new ProtectedDataSources(
                    context,
                    configs.properties().dataSources(),
                    configs.properties()::configFor,
                    service -> context.getBean(CircuitBreakerRegistry.class)
                            .get(context.getBean(StartupBreakers.class).breakerName(service)));
        }
    }

    @Configuration(proxyBeanMethods = false)
    @Conditional(Switch.Enabled.class)
    @ConditionalOnClass(TransactionExecutionListener.class)
    static class WithTransactions {
        @Bean
        @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
        static GuardedTransactions circuitProtectedTransactions() {
            return new GuardedTransactions();
        }
    }

    @Configuration(proxyBeanMethods = false)
    @Conditional(Switch.Fleet.class)
    @Import(FleetConfiguration.class)
    static class WithFleet {
        @Bean
        @Lazy(false)
        FleetName circuitProtectedFleetName(LiveConfigs configs, ApplicationContext context) {
            String name = configs.properties().bound().fleet().name();
            return FleetName.checked(Objects.requireNonNullElse(name, ""), context.getClassLoader());
        }

        @Bean
        StartWait circuitProtectedStartWait(LiveConfigs configs) {
            return new StartWait(configs.properties().bound().fleet().startWait());
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(EnvironmentChangeEvent.class)
    static class WithRefresh {
        @Bean
        ApplicationListener<EnvironmentChangeEvent> circuitProtectedRefresh(
                LiveConfigs configs, CircuitBreakerRegistry registry) {
            return event -> configs.refresh(registry);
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
