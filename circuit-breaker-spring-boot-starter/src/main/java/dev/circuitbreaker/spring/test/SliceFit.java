package dev.circuitbreaker.spring.test;

import io.micrometer.observation.ObservationRegistry;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;

/** A slice reads the whole application's settings, but lacks beans that some of them need. That is no mistake there. */
final class SliceFit implements BeanFactoryPostProcessor {
    @Override
    public void postProcessBeanFactory(ConfigurableListableBeanFactory beans) {
        remove(beans, "circuitProtectedFleet", "circuitProtectedEarlyJoin");
        if (lacks(beans, DataSource.class)) {
            remove(beans, "circuitProtectedDataSources");
        }
        if (lacks(beans, ObservationRegistry.class)) {
            beans.registerSingleton("circuitProtectedNoObservations", ObservationRegistry.NOOP);
        }
    }

    private static boolean lacks(ConfigurableListableBeanFactory beans, Class<?> type) {
        return beans.getBeanNamesForType(type, true, false).length == 0;
    }

    private static void remove(ConfigurableListableBeanFactory beans, String... names) {
        Stream.of(names)
                .filter(beans::containsBeanDefinition)
                .forEach(((BeanDefinitionRegistry) beans)::removeBeanDefinition);
    }
}
