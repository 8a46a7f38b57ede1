package dev.circuitbreaker.spring.autoconfigure;

import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.spring.autoconfigure.CircuitBreakerProperties.Settings;
import dev.circuitbreaker.spring.setup.SetupException;
import java.util.List;

/**
 * The defaults, or one service's own keys.
 *
 * @param path where it is in the properties
 * @param spellings what each spelling of the service's name says, the strongest first
 */
record Level(String path, List<Settings> spellings) {
    /** Returns the inherited settings with this level's on top. */
    CircuitBreakerConfig over(CircuitBreakerConfig inherited) {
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
        return builder.build();
    }
}
