package dev.circuitbreaker.spring.autoconfigure;

import dev.circuitbreaker.core.CircuitBreakerRegistry;
import dev.circuitbreaker.spring.cloud.CloudBreakers;
import dev.circuitbreaker.spring.cloud.CloudConfiguration;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;

/** Runs after other libraries' factories, to back off for them, and before OpenFeign, which looks for one. */
@AutoConfiguration(
        after = CircuitProtectionAutoConfiguration.class,
        afterName = {
            "org.springframework.cloud.circuitbreaker.resilience4j.Resilience4JAutoConfiguration",
            "org.springframework.cloud.circuitbreaker.resilience4j.ReactiveResilience4JAutoConfiguration",
            "org.springframework.cloud.circuitbreaker.springretry.SpringRetryAutoConfiguration",
            "org.springframework.cloud.circuitbreaker.retry.FrameworkRetryAutoConfiguration",
            "org.springframework.cloud.gateway.config.GatewayResilience4JCircuitBreakerAutoConfiguration"
        },
        beforeName = "org.springframework.cloud.openfeign.FeignAutoConfiguration")
@ConditionalOnClass(name = "org.springframework.cloud.client.circuitbreaker.CircuitBreakerFactory")
@Import(CloudConfiguration.class)
public class SpringCloudProtectionAutoConfiguration {
    SpringCloudProtectionAutoConfiguration() {}

    @Bean
    CloudBreakers circuitProtectedCloudBreakers(CircuitBreakerRegistry registry, LiveConfigs configs) {
        return new CloudBreakers(registry, configs.properties().bound().enabled(), configs::isConfigured);
    }
}
