package dev.circuitbreaker.spring.cloud;

import dev.circuitbreaker.core.CircuitBreakerRegistry;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.cloud.client.circuitbreaker.CircuitBreakerFactory;
import org.springframework.cloud.client.circuitbreaker.ReactiveCircuitBreakerFactory;
import org.springframework.cloud.gateway.filter.factory.FallbackHeadersGatewayFilterFactory;
import org.springframework.cloud.gateway.filter.factory.SpringCloudCircuitBreakerFilterFactory;
import org.springframework.cloud.openfeign.CircuitBreakerNameResolver;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.annotation.Order;
import org.springframework.web.reactive.DispatcherHandler;
import reactor.core.publisher.Mono;

/** Internal. The parts are in order, since the later ones apply only where the factories are ours. */
@Configuration(proxyBeanMethods = false)
public class CloudConfiguration {
    CloudConfiguration() {}

    @Order(1)
    @Configuration(proxyBeanMethods = false)
    static class Blocking {
        @Bean
        @ConditionalOnMissingBean(CircuitBreakerFactory.class)
        BlockingFactory circuitProtectedCloudFactory(CircuitBreakerRegistry registry) {
            return new BlockingFactory(registry);
        }
    }

    @ConditionalOnClass(Mono.class)
    @Order(1)
    @Configuration(proxyBeanMethods = false)
    static class Reactive {
        @Bean
        @ConditionalOnMissingBean(ReactiveCircuitBreakerFactory.class)
        ReactiveFactory circuitProtectedReactiveCloudFactory(CircuitBreakerRegistry registry) {
            return new ReactiveFactory(registry);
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
        CircuitBreakerNameResolver circuitProtectedFeignNames() {
            return (client, target, method) -> client;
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
