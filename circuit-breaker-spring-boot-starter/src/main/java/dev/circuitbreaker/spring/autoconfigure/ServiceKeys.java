package dev.circuitbreaker.spring.autoconfigure;

import dev.circuitbreaker.spring.setup.Names;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.source.ConfigurationProperty;
import org.springframework.boot.context.properties.source.ConfigurationPropertyCaching;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertySource;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.context.properties.source.ConfigurationPropertyState;
import org.springframework.boot.context.properties.source.IterableConfigurationPropertySource;
import org.springframework.core.env.Environment;
import org.springframework.core.env.SystemEnvironmentPropertySource;

/**
 * Splits our keys by service, so that each can be bound alone. Boot's binder reads all of a source's names for each list
 * that it binds, so binding ten thousand services in one go would take minutes.
 */
final class ServiceKeys {
    private static final ConfigurationPropertyName OURS = ConfigurationPropertyName.of(CircuitBreakerProperties.PREFIX);
    private static final ConfigurationPropertyName SERVICES = OURS.append("services");

    private ServiceKeys() {}

    /** Returns views of the environment's sources: first with the keys of no service, and then with those of each. */
    static List<List<ConfigurationPropertySource>> split(Environment environment) {
        List<ConfigurationPropertySource> sources = new ArrayList<>();
        ConfigurationPropertySources.get(environment).forEach(sources::add);
        sources.removeIf(ServiceKeys::isOthersVariables);
        Map<ConfigurationPropertyName, List<ConfigurationPropertySource>> parts = new LinkedHashMap<>();
        parts.put(OURS, emptied(sources));
        try (var cached = ConfigurationPropertyCaching.get(environment).override()) {
            for (int i = 0; i < sources.size(); i++) {
                if (sources.get(i) instanceof IterableConfigurationPropertySource source) {
                    for (ConfigurationPropertyName name : source.filter(OURS::isAncestorOf)) {
                        ConfigurationPropertyName owner = SERVICES.isAncestorOf(name) ? name.chop(3) : OURS;
                        ((Part) parts.computeIfAbsent(owner, unused -> emptied(sources))
                                        .get(i))
                                .keys.put(name, source.getConfigurationProperty(name));
                    }
                }
            }
        }
        return List.copyOf(parts.values());
    }

    /** Asking the variables for each key of each service would take as long as all the rest. */
    private static boolean isOthersVariables(ConfigurationPropertySource source) {
        return source.getUnderlyingSource() instanceof SystemEnvironmentPropertySource variables
                && Stream.of(variables.getPropertyNames())
                        .noneMatch(name -> Names.relaxed(name).contains("circuit"));
    }

    private static List<ConfigurationPropertySource> emptied(List<ConfigurationPropertySource> sources) {
        return sources.stream()
                .map(source -> source instanceof IterableConfigurationPropertySource ? new Part(source) : source)
                .toList();
    }

    /** Some of one source's keys. */
    private static final class Part implements IterableConfigurationPropertySource {
        private final ConfigurationPropertySource whole;
        private final Map<ConfigurationPropertyName, @Nullable ConfigurationProperty> keys = new LinkedHashMap<>();

        Part(ConfigurationPropertySource whole) {
            this.whole = whole;
        }

        /** A variable answers to names that its source does not list. */
        private boolean isVariables() {
            return getUnderlyingSource() instanceof SystemEnvironmentPropertySource;
        }

        @Override
        public @Nullable ConfigurationProperty getConfigurationProperty(ConfigurationPropertyName name) {
            // A value on the prefix itself is an empty heading, or somebody else's variable.
            return isVariables() && !name.equals(OURS) ? whole.getConfigurationProperty(name) : keys.get(name);
        }

        @Override
        public ConfigurationPropertyState containsDescendantOf(ConfigurationPropertyName name) {
            return isVariables()
                    ? whole.containsDescendantOf(name)
                    : IterableConfigurationPropertySource.super.containsDescendantOf(name);
        }

        @Override
        public Stream<ConfigurationPropertyName> stream() {
            return keys.keySet().stream();
        }

        @Override
        public @Nullable Object getUnderlyingSource() {
            return whole.getUnderlyingSource();
        }
    }
}
