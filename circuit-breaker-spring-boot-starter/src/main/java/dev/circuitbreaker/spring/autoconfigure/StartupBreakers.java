package dev.circuitbreaker.spring.autoconfigure;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerRegistry;
import dev.circuitbreaker.spring.aop.check.AnnotatedBeans;
import dev.circuitbreaker.spring.setup.Names;
import dev.circuitbreaker.spring.setup.Warnings;
import io.micrometer.observation.ObservationRegistry;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.commons.logging.LogFactory;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/** Makes the breakers that annotations and files name, so that they can be watched and forced before the first call. */
final class StartupBreakers implements SmartInitializingSingleton {
    private static final String ANNOTATED = "circuitProtectedBeans";

    private final CircuitBreakerRegistry registry;
    private final LiveConfigs live;
    private final ConfigurableListableBeanFactory beans;
    private final Map<String, String> byRelaxedName = new ConcurrentHashMap<>();

    StartupBreakers(CircuitBreakerRegistry registry, LiveConfigs live, ConfigurableListableBeanFactory beans) {
        this.registry = registry;
        this.live = live;
        this.beans = beans;
    }

    /** Returns the name of the breaker that a configured service stands for: an annotation may spell it otherwise. */
    String breakerName(String service) {
        return byRelaxedName.getOrDefault(Names.relaxed(service), service);
    }

    @Override
    public void afterSingletonsInstantiated() {
        ServiceConfigs configs = live.properties();
        // Not by type, which would search every bean, and a parent context too.
        AnnotatedBeans checks =
                beans.containsLocalBean(ANNOTATED) ? beans.getBean(ANNOTATED, AnnotatedBeans.class) : null;
        Set<String> annotated = checks == null ? Set.of() : checks.breakerNames();
        annotated.forEach(registry::get);
        if (checks != null && registry.getAll().stream().anyMatch(StartupBreakers::hasTimeout)) {
            checks.checkTimeouts(name -> hasTimeout(registry.get(name)));
        }
        List<String> unconfigured =
                annotated.stream().filter(name -> !configs.isConfigured(name)).toList();

        registry.getAll().forEach(breaker -> byRelaxedName.put(Names.relaxed(breaker.getName()), breaker.getName()));
        List<String> unclaimed = configs.names().stream()
                .filter(name -> !byRelaxedName.containsKey(Names.relaxed(name)))
                .filter(name -> !configs.dataSources().containsValue(name))
                .toList();
        for (String name : configs.namesInFiles()) {
            if (byRelaxedName.putIfAbsent(Names.relaxed(name), name) == null) {
                registry.get(name);
            }
        }
        report(unclaimed, unconfigured, configs.warnings());
        checkSettingsAreUsed(configs);
    }

    private static boolean hasTimeout(CircuitBreaker breaker) {
        return breaker.getConfig().callTimeout().isPresent();
    }

    private void checkSettingsAreUsed(ServiceConfigs configs) {
        if (configs.hasSettings() && registry.getAll().stream().anyMatch(it -> !live.hasServed(it.getName()))) {
            configs.warnings()
                    .warn(
                            "The keys under circuit-breaker.defaults and circuit-breaker.services have no effect, because the"
                                    + " registry's breakers come from a CircuitBreakerFactory of the application's own.",
                            "Remove your factory, and set what YAML cannot in a CircuitBreakerConfigCustomizer bean.");
        }
        if (configs.bound().observations().enabled()
                && beans.getBeanNamesForType(ObservationRegistry.class).length == 0) {
            configs.warnings()
                    .warn(
                            "circuit-breaker.observations.enabled has no effect: there is no ObservationRegistry bean.",
                            "Add spring-boot-starter-actuator.");
        }
    }

    /** Code and HTTP clients use services too, so settings that no annotation names are not always a mistake. */
    private static void report(List<String> unclaimed, List<String> unconfigured, Warnings warnings) {
        for (String name : unclaimed) {
            Names.nearMiss(name, unconfigured)
                    .ifPresent(meant -> warnings.warn(
                            "No annotation names circuit-breaker.services." + name + ", and '" + meant
                                    + "' has no settings.",
                            "Did you mean '" + meant + "'?"));
        }
        if (!unclaimed.isEmpty() && !unconfigured.isEmpty()) {
            LogFactory.getLog(StartupBreakers.class)
                    .info("Circuit breakers " + unconfigured
                            + " run on the defaults, and no annotation names the configured services " + unclaimed);
        }
    }
}
