package dev.circuitbreaker.spring.cloud;

import dev.circuitbreaker.spring.setup.Warnings;
import java.util.stream.Stream;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.cloud.client.circuitbreaker.AbstractCircuitBreakerFactory;
import org.springframework.cloud.client.circuitbreaker.Customizer;

/** Warns of Spring Cloud's {@code Customizer} beans, which only another library's factory would apply. Beside one, it is silent. */
record UnusedCustomizers(ConfigurableListableBeanFactory beans, Warnings warnings)
        implements SmartInitializingSingleton {
    @Override
    public void afterSingletonsInstantiated() {
        if (!Stream.of(beans.getBeanNamesForType(AbstractCircuitBreakerFactory.class))
                .allMatch(name -> name.startsWith("circuitProtected"))) {
            return;
        }
        for (String name : beans.getBeanNamesForType(Customizer.class)) {
            Class<?> target = beans.containsBeanDefinition(name)
                    ? beans.getMergedBeanDefinition(name)
                            .getResolvableType()
                            .as(Customizer.class)
                            .getGeneric()
                            .toClass()
                    : Object.class;
            if (target == Object.class || AbstractCircuitBreakerFactory.class.isAssignableFrom(target)) {
                warnings.warn(
                        "The bean '" + name
                                + "' has no effect: the starter's Spring Cloud factories apply no Customizer.",
                        "Configure breakers under circuit-breaker.services, or with a CircuitBreakerConfigCustomizer bean.");
            }
        }
    }
}
