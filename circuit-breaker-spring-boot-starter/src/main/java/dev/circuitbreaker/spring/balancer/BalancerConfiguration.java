package dev.circuitbreaker.spring.balancer;

import dev.circuitbreaker.core.CircuitBreaker;
import org.springframework.cloud.loadbalancer.annotation.LoadBalancerClientSpecification;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Internal. Adds two beans to the context that the load balancer makes for each service. */
@Configuration(proxyBeanMethods = false)
public class BalancerConfiguration {
    BalancerConfiguration() {}

    /** Finds a service's breaker. */
    public interface Services {
        CircuitBreaker breakerOf(String serviceId);
    }

    @Bean
    LoadBalancerClientSpecification circuitProtectedBalancing() {
        return new LoadBalancerClientSpecification(
                "default." + ForEachService.class.getName(), new Class<?>[] {ForEachService.class});
    }
}
