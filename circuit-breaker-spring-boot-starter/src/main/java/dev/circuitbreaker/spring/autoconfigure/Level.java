package dev.circuitbreaker.spring.autoconfigure;

import static java.util.Objects.requireNonNull;

import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.spring.autoconfigure.CircuitBreakerProperties.Settings;
import dev.circuitbreaker.spring.setup.SetupException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The defaults, or one service's own keys.
 *
 * @param path where it is in the properties
 * @param values what it sets, by key
 */
record Level(String path, Map<String, Object> values) {
    private static final Set<String> RULES = Set.of("preset", "failure-threshold", "failure-rate-threshold");
    private static final Set<String> FIXED = Set.of(
            "failure-threshold",
            "failure-rate-threshold",
            "success-threshold",
            "open-timeout",
            "half-open-max-attempts",
            "half-open-failure-rate");

    Level(String path) {
        this(path, new HashMap<>());
    }

    /** Takes what one spelling of the service's name says. The strongest must come first. */
    void add(Settings spelling) {
        for (Setting<?> setting : Setting.ALL) {
            values.computeIfAbsent(setting.key(), key -> setting.given().apply(spelling));
        }
    }

    /** Returns the inherited settings with this level's on top. */
    CircuitBreakerConfig over(CircuitBreakerConfig inherited) {
        if (values.isEmpty()) {
            return inherited;
        }
        checkNotBoth("failure-threshold", "failure-rate-threshold", "rules for opening");
        checkNotBoth("window-calls", "window-duration", "windows");
        checkNothingFixedBesideAdaptive();
        CircuitBreakerConfig.Builder builder = inherited.toBuilder();
        for (Setting<?> setting : given().toList()) {
            try {
                setting.apply(requireNonNull(values.get(setting.key())), builder);
            } catch (IllegalArgumentException bad) {
                throw new SetupException(
                        path + "." + setting.key() + " is invalid: " + bad.getMessage() + ".",
                        "Change the value, or remove the key to inherit one.");
            }
        }
        // Fixed numbers under an inherited adaptive preset are only idle, where the builder would refuse them.
        if (inherited.isAdaptive() && RULES.stream().noneMatch(this::sets)) {
            builder.adaptive();
        }
        try {
            return builder.build();
        } catch (IllegalArgumentException bad) {
            throw new SetupException(
                    "The settings of " + path + " disagree: " + bad.getMessage() + ".",
                    "Change one of the two. Either may be inherited from the defaults or a preset.");
        }
    }

    /** Returns this level's keys that have no effect, because no rule in force uses them. */
    List<String> idleKeys(List<CircuitBreakerConfig> inForce) {
        Set<String> used = inForce.stream()
                .flatMap(config -> config.toMap().keySet().stream())
                .collect(Collectors.toSet());
        return given().filter(Setting::isCores)
                .map(Setting::key)
                .filter(key -> !used.contains(key))
                .toList();
    }

    @SuppressWarnings("unchecked") // Each of FOR_SERVICES is a list of text.
    List<String> listed(String key) {
        return (List<String>) values.getOrDefault(key, List.of());
    }

    boolean sets(String key) {
        return values.containsKey(key);
    }

    private Stream<Setting<?>> given() {
        return Setting.ALL.stream().filter(setting -> sets(setting.key()));
    }

    private void checkNothingFixedBesideAdaptive() {
        List<String> fixed = given().map(Setting::key).filter(FIXED::contains).toList();
        if (!fixed.isEmpty() && values.get("preset") == CircuitBreakerProperties.Preset.ADAPTIVE) {
            throw new SetupException(
                    path + " sets " + String.join(" and ", fixed)
                            + " beside preset: adaptive, which decides that itself.",
                    "Remove it, or choose another preset. To cap the time between probes, set max-open-timeout.");
        }
    }

    private void checkNotBoth(String one, String other, String what) {
        if (sets(one) && sets(other)) {
            throw new SetupException(
                    path + " sets both " + one + " and " + other + ", which are two " + what + ".",
                    "Remove one of them.");
        }
    }
}
