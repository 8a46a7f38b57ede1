package dev.circuitbreaker.spring.autoconfigure;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.CircuitBreakerListener;
import dev.circuitbreaker.core.CircuitBreakerRegistry;
import dev.circuitbreaker.core.OutcomeClassifier;
import dev.circuitbreaker.core.Ticker;
import dev.circuitbreaker.spring.CircuitBreakerConfigCustomizer;
import dev.circuitbreaker.spring.setup.Warnings;
import io.micrometer.observation.ObservationRegistry;
import java.util.stream.Stream;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/** Warns of the application's beans that reach no breaker, and of settings that a factory of its own shuts out. */
record IdleBeans(
        ConfigurableListableBeanFactory beans, CircuitBreakerRegistry registry, LiveConfigs configs, Warnings warnings)
        implements SmartInitializingSingleton {
    private static final String FACTORY = "circuitProtectedFactory";
    private static final String REMOVE_FACTORY =
            "Remove your factory, and set what YAML cannot in a CircuitBreakerConfigCustomizer bean.";

    @Override
    public void afterSingletonsInstantiated() {
        boolean ownFactory = !beans.containsBean(FACTORY)
                || beans.getDependentBeans(FACTORY).length == 0
                || registry.getAll().stream().anyMatch(breaker -> !configs.hasServed(breaker.getName()));
        if (ownFactory) {
            if (configs.properties().hasSettings()) {
                warnings.warn(
                        "The keys under circuit-breaker.defaults and circuit-breaker.services have no effect, because the"
                                + " registry's breakers come from a CircuitBreakerFactory of the application's own.",
                        REMOVE_FACTORY);
            }
            Stream.of(
                            CircuitBreakerConfigCustomizer.class,
                            OutcomeClassifier.class,
                            CircuitBreakerListener.class,
                            Ticker.class)
                    .flatMap(this::unused)
                    .forEach(name -> warnings.warn(
                            "Bean '" + name
                                    + "' has no effect: the application's own CircuitBreakerFactory does not use it.",
                            REMOVE_FACTORY));
        }
        unused(CircuitBreakerConfig.class)
                .forEach(
                        name -> warnings.warn(
                                "Bean '" + name + "' has no effect: no breaker reads a CircuitBreakerConfig bean.",
                                "Put the settings under circuit-breaker.services.<name>, or in a CircuitBreakerConfigCustomizer bean."));
        made(CircuitBreaker.class).forEach(this::checkIsRegistered);
        if (configs.properties().bound().observations().enabled()
                && beans.getBeanNamesForType(ObservationRegistry.class).length == 0) {
            warnings.warn(
                    "circuit-breaker.observations.enabled has no effect: there is no ObservationRegistry bean.",
                    "Add spring-boot-starter-actuator.");
        }
    }

    @SuppressWarnings("ReferenceEquality")
    private void checkIsRegistered(String bean) {
        CircuitBreaker own = beans.getBean(bean, CircuitBreaker.class);
        String name = own.getName();
        // A name's keyed breakers share its settings object.
        if (registry.find(name)
                .filter(other -> other.getConfig() != own.getConfig())
                .isPresent()) {
            warnings.warn(
                    "Bean '" + bean + "' is a second breaker named '" + name
                            + "', which annotations, settings and the endpoint do not reach.",
                    "Return registry.get(\"" + name + "\") from it.");
        }
    }

    private Stream<String> unused(Class<?> type) {
        return made(type).filter(name -> beans.getDependentBeans(name).length == 0);
    }

    /** What a lazy bean will be used for is not known yet. */
    private Stream<String> made(Class<?> type) {
        return Stream.of(beans.getBeanNamesForType(type, false, false))
                .filter(name -> beans.containsSingleton(name) && beans.containsBeanDefinition(name));
    }
}
