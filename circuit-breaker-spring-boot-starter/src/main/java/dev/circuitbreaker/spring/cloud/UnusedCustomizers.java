package dev.circuitbreaker.spring.cloud;

import dev.circuitbreaker.spring.setup.Warnings;
import java.util.ArrayList;
import java.util.List;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.cloud.client.circuitbreaker.AbstractCircuitBreakerFactory;
import org.springframework.cloud.client.circuitbreaker.Customizer;

/** Warns of Spring Cloud's {@code Customizer} beans, which only another library's factory would apply. */
record UnusedCustomizers(ConfigurableListableBeanFactory beans, Warnings warnings)
        implements SmartInitializingSingleton {
    @Override
    public void afterSingletonsInstantiated() {
        List<Class<?>> others = new ArrayList<>();
        for (String name : beans.getBeanNamesForType(AbstractCircuitBreakerFactory.class)) {
            Class<?> type = beans.getType(name);
            if (type != null && !type.getPackageName().equals(getClass().getPackageName())) {
                others.add(type);
            }
        }
        for (String name : beans.getBeanNamesForType(Customizer.class)) {
            Class<?> target = beans.containsBeanDefinition(name)
                    ? beans.getMergedBeanDefinition(name)
                            .getResolvableType()
                            .as(Customizer.class)
                            .getGeneric()
                            .toClass()
                    : Object.class;
            boolean forFactories =
                    target == Object.class || AbstractCircuitBreakerFactory.class.isAssignableFrom(target);
            if (forFactories && others.stream().noneMatch(target::isAssignableFrom)) {
                warnings.warn(
                        "The bean '" + name
                                + "' has no effect: the starter's Spring Cloud factories apply no Customizer.",
                        "Configure breakers under circuit-breaker.services, or with a CircuitBreakerConfigCustomizer bean.");
            }
        }
    }
}
