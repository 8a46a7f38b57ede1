package dev.circuitbreaker.spring.test;

import dev.circuitbreaker.core.CircuitBreakerRegistry;
import dev.circuitbreaker.core.ManualTicker;
import dev.circuitbreaker.core.engine.Service;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.context.ApplicationListener;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Primary;
import org.springframework.test.context.event.AfterTestMethodEvent;
import org.springframework.test.context.event.BeforeTestMethodEvent;
import org.springframework.test.context.event.TestContextEvent;

/** The beans behind {@link AutoConfigureCircuitBreakers}. It is no component, so that no scan picks it up. */
final class KitConfiguration {
    /** Primary, as the application may have a ticker of its own. */
    @Bean
    @Primary
    @ConditionalOnMissingBean
    ManualTicker circuitProtectedManualTicker() {
        return new ManualTicker();
    }

    /** After a test too, since the next one's transaction and SQL scripts take their connections before its event. */
    @Bean
    ApplicationListener<TestContextEvent> circuitProtectedRenewal(CircuitBreakerRegistry registry) {
        return event -> {
            if (event instanceof BeforeTestMethodEvent || event instanceof AfterTestMethodEvent) {
                registry.getAll().forEach(Service::renew);
            }
        };
    }

    /** A slice is a context with auto-configuration switched off. */
    @Bean
    @ConditionalOnProperty(name = EnableAutoConfiguration.ENABLED_OVERRIDE_PROPERTY, havingValue = "false")
    static SliceFit circuitProtectedSliceFit() {
        return new SliceFit();
    }
}
