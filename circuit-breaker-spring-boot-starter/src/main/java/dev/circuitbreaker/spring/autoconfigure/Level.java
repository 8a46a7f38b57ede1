package dev.circuitbreaker.spring.autoconfigure;

import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.spring.autoconfigure.CircuitBreakerProperties.Settings;
import dev.circuitbreaker.spring.setup.SetupException;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The defaults, or one service's own keys.
 *
 * @param path where it is in the properties
 * @param spellings what each spelling of the service's name says, the strongest first
 */
record Level(String path, List<Settings> spellings) {
    private static final Set<String> RULES = Set.of("preset", "failure-threshold", "failure-rate-threshold");
    private static final Set<String> FIXED = Set.of(
            "failure-threshold",
            "failure-rate-threshold",
            "success-threshold",
            "open-timeout",
            "half-open-max-attempts",
            "half-open-failure-rate");

    /** Returns the inherited settings with this level's on top. */
    CircuitBreakerConfig over(CircuitBreakerConfig inherited) {
        checkNotBoth("failure-threshold", "failure-rate-threshold", "rules for opening");
        checkNotBoth("window-calls", "window-duration", "windows");
        checkNothingFixedBesideAdaptive();
        CircuitBreakerConfig.Builder builder = inherited.toBuilder();
        for (Setting<?> setting : Setting.ALL) {
            try {
                spellings.stream()
                        .filter(setting::isIn)
                        .findFirst()
                        .ifPresent(settings -> setting.apply(settings, builder));
            } catch (IllegalArgumentException bad) {
                throw new SetupException(
                        path + "." + setting.key() + " is invalid: " + bad.getMessage() + ".",
                        "Change the value, or remove the key to inherit one.");
            }
        }
        // Fixed numbers under an inherited adaptive preset are only idle, where the builder would refuse them.
        if (inherited.isAdaptive() && keys().noneMatch(RULES::contains)) {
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
        return keys().filter(key -> !key.equals("preset") && !Setting.FOR_SERVICES.contains(key) && !used.contains(key))
                .toList();
    }

    List<String> hosts() {
        return listed(Settings::hosts);
    }

    List<String> dataSources() {
        return listed(Settings::dataSources);
    }

    private List<String> listed(Function<Settings, @Nullable List<String>> key) {
        return spellings.stream().map(key).filter(Objects::nonNull).findFirst().orElse(List.of());
    }

    boolean sets(String key) {
        return keys().anyMatch(key::equals);
    }

    boolean isEmpty() {
        return keys().findAny().isEmpty();
    }

    private Stream<String> keys() {
        return Setting.ALL.stream()
                .filter(setting -> spellings.stream().anyMatch(setting::isIn))
                .map(Setting::key);
    }

    private void checkNothingFixedBesideAdaptive() {
        List<String> fixed = keys().filter(FIXED::contains).toList();
        if (!fixed.isEmpty()
                && spellings.stream()
                        .anyMatch(settings -> settings.preset() == CircuitBreakerProperties.Preset.ADAPTIVE)) {
            throw new SetupException(
                    path + " sets " + String.join(" and ", fixed)
                            + " beside preset: adaptive, which decides that itself.",
                    "Remove it, or choose another preset. To cap the time between probes, set max-open-timeout.");
        }
    }

    private void checkNotBoth(String one, String other, String what) {
        if (keys().toList().containsAll(List.of(one, other))) {
            throw new SetupException(
                    path + " sets both " + one + " and " + other + ", which are two " + what + ".",
                    "Remove one of them.");
        }
    }
}
