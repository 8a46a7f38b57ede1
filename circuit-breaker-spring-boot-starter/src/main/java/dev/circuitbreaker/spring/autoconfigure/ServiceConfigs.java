package dev.circuitbreaker.spring.autoconfigure;

import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.util.Checks;
import dev.circuitbreaker.spring.autoconfigure.CircuitBreakerProperties.Settings;
import dev.circuitbreaker.spring.setup.Library;
import dev.circuitbreaker.spring.setup.Names;
import dev.circuitbreaker.spring.setup.SetupException;
import dev.circuitbreaker.spring.setup.Warnings;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.springframework.boot.context.properties.source.ConfigurationPropertyCaching;
import org.springframework.core.env.ConfigurableEnvironment;

/** The settings for every name, read from the environment and checked whole. Immutable. */
final class ServiceConfigs {
    private static final String SERVICES = CircuitBreakerProperties.PREFIX + ".services.";

    private final Warnings warnings;
    private final CircuitBreakerProperties properties;
    private final CircuitBreakerConfig defaults;
    private final Map<String, CircuitBreakerConfig> byRelaxedName = new HashMap<>();
    private final Set<String> namesInFiles;
    private final List<String> names = new ArrayList<>();
    private final Hosts hosts = new Hosts();
    private final Map<String, String> dataSources = new HashMap<>();
    private final boolean hasSettings;

    ServiceConfigs(ConfigurableEnvironment environment) {
        StrictBinder binder = new StrictBinder(environment);
        warnings = new Warnings(binder.strict());
        Spellings spellings = new Spellings(environment, warnings);

        Map<String, Level> levels = new LinkedHashMap<>();
        for (String name : spellings.inSplitVariables()) {
            levelOf(name, levels).add(binder.bind(SERVICES + name, Settings.class, warnings));
        }
        // Otherwise Boot reads each source's names again for every key that it looks up.
        try (var cached = ConfigurationPropertyCaching.get(environment).override()) {
            properties = binder.bind(CircuitBreakerProperties.PREFIX, CircuitBreakerProperties.class, warnings);
        }
        properties.services().forEach((name, settings) -> levelOf(name, levels).add(settings));

        Level base = new Level(CircuitBreakerProperties.PREFIX + ".defaults");
        base.add(properties.defaults());
        for (String key : Setting.FOR_SERVICES) {
            if (base.sets(key)) {
                throw new SetupException(
                        base.path() + "." + key + " has no service to belong to.",
                        "Move it under " + SERVICES + "<name>.");
            }
        }
        defaults = base.over(CircuitBreakerConfig.defaults());
        IdleSettings idle = new IdleSettings(properties.httpClients().enabled(), warnings);
        idle.checkSwitches(properties);
        Map<String, String> spelling = new HashMap<>();
        namesInFiles = spellings.inFiles();
        for (String name : namesInFiles) {
            checkName(name);
            spelling.putIfAbsent(Names.relaxed(name), name);
        }
        for (Level level : levels.values()) {
            String written = level.path().substring(SERVICES.length());
            String name = spelling.getOrDefault(Names.relaxed(written), written);
            CircuitBreakerConfig config = level.over(defaults);
            byRelaxedName.put(Names.relaxed(name), config);
            names.add(name);
            level.listed("hosts").forEach(host -> hosts.add(name, level.path(), host));
            level.listed("data-sources").forEach(bean -> addDataSource(bean.strip(), name));
            idle.check(level, List.of(config));
        }
        if (!base.values().isEmpty()) {
            idle.check(base, all().toList());
        }
        hasSettings = !base.values().isEmpty()
                || levels.values().stream().anyMatch(level -> !level.values().isEmpty());
    }

    private static Level levelOf(String name, Map<String, Level> levels) {
        return levels.computeIfAbsent(Names.relaxed(name), unused -> new Level(SERVICES + name));
    }

    private void addDataSource(String bean, String service) {
        if (!Library.JDBC.isPresent()) {
            throw new SetupException(
                    SERVICES + service + ".data-sources needs Spring's JDBC support.", "Add spring-boot-starter-jdbc.");
        }
        String other = dataSources.put(bean, service);
        if (other != null && !other.equals(service)) {
            throw new SetupException(
                    "The data source '" + bean + "' is listed under both '" + other + "' and '" + service + "'.",
                    "Remove it from the data-sources of one of them.");
        }
    }

    private void checkName(String name) {
        try {
            Checks.name(name);
        } catch (IllegalArgumentException bad) {
            throw new SetupException(SERVICES + name + " is invalid: " + bad.getMessage() + ".", "Rename the service.");
        }
    }

    CircuitBreakerConfig configFor(String name) {
        return byRelaxedName.getOrDefault(Names.relaxed(name), defaults);
    }

    Stream<CircuitBreakerConfig> all() {
        return Stream.concat(Stream.of(defaults), byRelaxedName.values().stream());
    }

    Warnings warnings() {
        return warnings;
    }

    CircuitBreakerProperties bound() {
        return properties;
    }

    boolean hasSettings() {
        return hasSettings;
    }

    Hosts hosts() {
        return hosts;
    }

    /** Returns the service of each listed bean name. */
    Map<String, String> dataSources() {
        return dataSources;
    }

    boolean isConfigured(String name) {
        return byRelaxedName.containsKey(Names.relaxed(name));
    }

    /** Returns every service that has settings, from a file or a variable. */
    List<String> names() {
        return names;
    }

    Set<String> namesInFiles() {
        return namesInFiles;
    }
}
