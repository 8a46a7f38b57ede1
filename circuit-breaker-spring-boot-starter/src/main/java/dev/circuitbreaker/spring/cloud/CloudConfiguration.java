package dev.circuitbreaker.spring.cloud;

import dev.circuitbreaker.spring.setup.Warnings;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.cloud.client.circuitbreaker.CircuitBreakerFactory;
import org.springframework.cloud.client.circuitbreaker.ReactiveCircuitBreakerFactory;
import org.springframework.cloud.gateway.filter.factory.FallbackHeadersGatewayFilterFactory;
import org.springframework.cloud.gateway.filter.factory.SpringCloudCircuitBreakerFilterFactory;
import org.springframework.cloud.openfeign.CircuitBreakerNameResolver;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.ImportRuntimeHints;
import org.springframework.core.annotation.Order;
import org.springframework.core.env.Environment;
import org.springframework.web.reactive.DispatcherHandler;

/** Internal. The parts are in order, since the later ones apply only where the factories are ours. */
@Configuration(proxyBeanMethods = false)
@ImportRuntimeHints(HttpServiceGroups.Hints.class)
public class CloudConfiguration {
    CloudConfiguration() {}

    @Bean
    static HttpServiceGroups circuitProtectedHttpServiceGroups(ApplicationContext context) {
        return new HttpServiceGroups(context);
    }

    @Order(1)
    @Configuration(proxyBeanMethods = false)
    static class Factories {
        @Bean
        @ConditionalOnMissingBean(CircuitBreakerFactory.class)
        BlockingFactory circuitProtectedCloudFactory(CloudBreakers breakers) {
            return new BlockingFactory(breakers);
        }

        @Bean
        @ConditionalOnClass(name = "reactor.core.publisher.Mono")
        @ConditionalOnMissingBean(ReactiveCircuitBreakerFactory.class)
        ReactiveFactory circuitProtectedReactiveCloudFactory(CloudBreakers breakers) {
            return new ReactiveFactory(breakers);
        }
    }

    @ConditionalOnClass(CircuitBreakerNameResolver.class)
    @ConditionalOnBean(BlockingFactory.class)
    @Order(2)
    @Configuration(proxyBeanMethods = false)
    static class ForFeign {
        /** Feign's own resolver names a breaker for each method, and each would have to learn of an outage alone. */
        @Bean
        @ConditionalOnMissingBean
        CircuitBreakerNameResolver circuitProtectedFeignNames(Environment environment, Warnings warnings) {
            String key = "spring.cloud.openfeign.circuitbreaker.alphanumeric-ids.enabled";
            if (environment.containsProperty(key)) {
                warnings.warn(
                        key + " has no effect: a Feign client's breaker is named after the client.",
                        "Remove it, or declare a CircuitBreakerNameResolver bean.");
            }
            return (client, target, method) -> client;
        }
    }

    @ConditionalOnClass(name = GatewayMvc.FILTERS)
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
    @ConditionalOnBean(BlockingFactory.class)
    @Order(2)
    @Configuration(proxyBeanMethods = false)
    static class ForGatewayMvc {
        @Bean
        WatchedUploads circuitProtectedUploads() {
            return new WatchedUploads();
        }
    }

    @ConditionalOnClass(SpringCloudCircuitBreakerFilterFactory.class)
    @ConditionalOnBean(ReactiveFactory.class)
    @Order(2)
    @Configuration(proxyBeanMethods = false)
    static class ForGateway {
        @Bean
        @ConditionalOnMissingBean(SpringCloudCircuitBreakerFilterFactory.class)
        GatewayFilters circuitProtectedGatewayFilters(
                ReactiveFactory factory, ObjectProvider<DispatcherHandler> dispatcher) {
            return new GatewayFilters(factory, dispatcher);
        }

        @Bean
        @ConditionalOnMissingBean
        FallbackHeadersGatewayFilterFactory circuitProtectedFallbackHeaders() {
            return new FallbackHeadersGatewayFilterFactory();
        }
    }
}
