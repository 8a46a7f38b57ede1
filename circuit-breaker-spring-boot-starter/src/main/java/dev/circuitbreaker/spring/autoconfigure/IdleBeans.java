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
import java.util.List;
import java.util.stream.Stream;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/** Warns of the application's beans that reach no breaker, and of settings that a factory of its own shuts out. */
record IdleBeans(
        ConfigurableListableBeanFactory beans,
        CircuitBreakerRegistry registry,
        LiveConfigs configs,
        Warnings warnings) {
    private static final String FACTORY = "circuitProtectedFactory";
    private static final List<Class<?>> FOR_FACTORY = List.of(
            CircuitBreakerConfigCustomizer.class, OutcomeClassifier.class, CircuitBreakerListener.class, Ticker.class);
    private static final String REMOVE_FACTORY =
            "Remove your factory, and set what YAML cannot in a CircuitBreakerConfigCustomizer bean.";

    /** Call it once the breakers of start-up are made. */
    void report() {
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
            for (Class<?> type : FOR_FACTORY) {
                checkIsUsed(type, "the application's own CircuitBreakerFactory does not use it", REMOVE_FACTORY);
            }
        }
        checkIsUsed(
                CircuitBreakerConfig.class,
                "no breaker reads a CircuitBreakerConfig bean",
                "Put the settings under circuit-breaker.services.<name>, or in a CircuitBreakerConfigCustomizer bean.");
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

    private void checkIsUsed(Class<?> type, String why, String cure) {
        for (String bean : made(type)) {
            if (beans.getDependentBeans(bean).length == 0) {
                warnings.warn("Bean '" + bean + "' has no effect: " + why + ".", cure);
            }
        }
    }

    /** What a lazy bean will be used for is not known yet. */
    private List<String> made(Class<?> type) {
        return Stream.of(beans.getBeanNamesForType(type, false, false))
                .filter(name -> beans.containsSingleton(name) && beans.containsBeanDefinition(name))
                .toList();
    }
}
