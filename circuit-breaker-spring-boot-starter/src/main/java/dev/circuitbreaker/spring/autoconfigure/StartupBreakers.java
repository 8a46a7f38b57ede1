package dev.circuitbreaker.spring.autoconfigure;

import dev.circuitbreaker.core.CircuitBreakerRegistry;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.commons.logging.LogFactory;
import org.springframework.beans.factory.SmartInitializingSingleton;

/** Makes the breakers that annotations and files name, so that they can be watched and forced before the first call. */
record StartupBreakers(CircuitBreakerRegistry registry, ServiceConfigs configs, Supplier<Set<String>> annotatedNames)
        implements SmartInitializingSingleton {
    @Override
    public void afterSingletonsInstantiated() {
        Set<String> annotated = annotatedNames.get();
        annotated.forEach(registry::get);
        List<String> unconfigured =
                annotated.stream().filter(name -> !configs.isConfigured(name)).toList();
        Set<String> taken = new HashSet<>();
        registry.getAll().forEach(breaker -> taken.add(Names.relaxed(breaker.getName())));
        for (String name : configs.namesInFiles()) {
            if (taken.add(Names.relaxed(name))) {
                registry.get(name);
                Names.nearMiss(name, unconfigured)
                        .ifPresent(meant -> LogFactory.getLog(StartupBreakers.class)
                                .warn("No annotation names circuit-breaker.services." + name + ", and '" + meant
                                        + "' has no settings. Did you mean '" + meant + "'?"));
            }
        }
    }
}
