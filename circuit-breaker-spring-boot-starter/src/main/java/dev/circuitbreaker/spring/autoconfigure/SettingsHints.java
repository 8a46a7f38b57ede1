package dev.circuitbreaker.spring.autoconfigure;

import java.util.stream.Stream;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.beans.factory.aot.BeanFactoryInitializationAotContribution;
import org.springframework.beans.factory.aot.BeanFactoryInitializationAotProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.context.properties.bind.BindableRuntimeHintsRegistrar;
import org.springframework.core.env.ConfigurableEnvironment;

/** Tells an ahead-of-time build about the properties' types, and the exception classes that they name. */
final class SettingsHints implements BeanFactoryInitializationAotProcessor {
    @Override
    public BeanFactoryInitializationAotContribution processAheadOfTime(ConfigurableListableBeanFactory beans) {
        return (generation, code) -> {
            RuntimeHints hints = generation.getRuntimeHints();
            BindableRuntimeHintsRegistrar.forTypes(CircuitBreakerProperties.class)
                    .registerHints(hints);
            new ServiceConfigs(beans.getBean(ConfigurableEnvironment.class))
                    .all()
                    .flatMap(config ->
                            Stream.concat(config.ignoreExceptions().stream(), config.recordExceptions().stream()))
                    .forEach(hints.reflection()::registerType);
        };
    }
}
