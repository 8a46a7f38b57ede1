package dev.circuitbreaker.spring.autoconfigure;

import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.spring.autoconfigure.CircuitBreakerProperties.Preset;
import dev.circuitbreaker.spring.autoconfigure.CircuitBreakerProperties.Settings;
import java.util.List;
import java.util.Objects;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One key of the defaults or of a service.
 *
 * @param given reads it from the properties
 * @param inForce reads it from core's settings, if core has it
 */
record Setting<T>(
        String key,
        Function<Settings, @Nullable T> given,
        BiConsumer<CircuitBreakerConfig.Builder, T> setter,
        @Nullable Function<CircuitBreakerConfig, Object> inForce) {
    /** In the order in which they are applied. */
    static final List<Setting<?>> ALL = List.of(
            new Setting<>("preset", Settings::preset, Setting::applyPreset, null),
            new Setting<>(
                    "failure-threshold",
                    Settings::failureThreshold,
                    CircuitBreakerConfig.Builder::failureThreshold,
                    CircuitBreakerConfig::failureThreshold),
            new Setting<>(
                    "success-threshold",
                    Settings::successThreshold,
                    CircuitBreakerConfig.Builder::successThreshold,
                    CircuitBreakerConfig::successThreshold),
            new Setting<>(
                    "open-timeout",
                    Settings::openTimeout,
                    CircuitBreakerConfig.Builder::openTimeout,
                    CircuitBreakerConfig::openTimeout),
            new Setting<>(
                    "half-open-max-attempts",
                    Settings::halfOpenMaxAttempts,
                    CircuitBreakerConfig.Builder::halfOpenMaxAttempts,
                    CircuitBreakerConfig::halfOpenMaxAttempts),
            new Setting<>(
                    "half-open-failure-rate",
                    Settings::halfOpenFailureRate,
                    CircuitBreakerConfig.Builder::halfOpenFailureRate,
                    CircuitBreakerConfig::halfOpenFailureRate),
            new Setting<>(
                    "failure-rate-threshold",
                    Settings::failureRateThreshold,
                    CircuitBreakerConfig.Builder::failureRateThreshold,
                    CircuitBreakerConfig::failureRateThreshold),
            new Setting<>(
                    "window-calls",
                    Settings::windowCalls,
                    CircuitBreakerConfig.Builder::windowCalls,
                    CircuitBreakerConfig::windowCalls),
            new Setting<>(
                    "window-duration",
                    Settings::windowDuration,
                    CircuitBreakerConfig.Builder::windowDuration,
                    CircuitBreakerConfig::windowDuration),
            new Setting<>(
                    "minimum-calls",
                    Settings::minimumCalls,
                    CircuitBreakerConfig.Builder::minimumCalls,
                    CircuitBreakerConfig::minimumCalls),
            new Setting<>(
                    "slow-call-threshold",
                    Settings::slowCallThreshold,
                    CircuitBreakerConfig.Builder::slowCallThreshold,
                    CircuitBreakerConfig::slowCallThreshold),
            new Setting<>(
                    "call-timeout",
                    Settings::callTimeout,
                    CircuitBreakerConfig.Builder::callTimeout,
                    CircuitBreakerConfig::callTimeout),
            new Setting<>(
                    "max-attempts",
                    Settings::maxAttempts,
                    CircuitBreakerConfig.Builder::maxAttempts,
                    CircuitBreakerConfig::maxAttempts),
            new Setting<>(
                    "attempt-timeout",
                    Settings::attemptTimeout,
                    CircuitBreakerConfig.Builder::attemptTimeout,
                    CircuitBreakerConfig::attemptTimeout),
            new Setting<>(
                    "max-open-timeout",
                    Settings::maxOpenTimeout,
                    CircuitBreakerConfig.Builder::maxOpenTimeout,
                    CircuitBreakerConfig::maxOpenTimeout),
            new Setting<>(
                    "max-concurrent-calls",
                    Settings::maxConcurrentCalls,
                    CircuitBreakerConfig.Builder::maxConcurrentCalls,
                    CircuitBreakerConfig::maxConcurrentCalls),
            new Setting<>(
                    "max-wait",
                    Settings::maxWait,
                    CircuitBreakerConfig.Builder::maxWait,
                    CircuitBreakerConfig::maxWait),
            new Setting<>(
                    "max-keys",
                    Settings::maxKeys,
                    CircuitBreakerConfig.Builder::maxKeys,
                    CircuitBreakerConfig::maxKeys),
            new Setting<>("mode", Settings::mode, CircuitBreakerConfig.Builder::mode, CircuitBreakerConfig::mode),
            new Setting<>("hosts", Settings::hosts, (builder, hosts) -> {}, null),
            new Setting<>("data-sources", Settings::dataSources, (builder, beans) -> {}, null),
            new Setting<>(
                    "ignore-exceptions",
                    Settings::ignoreExceptions,
                    (builder, types) -> builder.ignoreExceptions(exceptions(types)),
                    CircuitBreakerConfig::ignoreExceptions),
            new Setting<>(
                    "record-exceptions",
                    Settings::recordExceptions,
                    (builder, types) -> builder.recordExceptions(exceptions(types)),
                    CircuitBreakerConfig::recordExceptions));

    /** They say which calls are a service's, so they have no default, and core does not know them. */
    static final List<String> FOR_SERVICES = List.of("hosts", "data-sources");

    /** Compares the settings that the rule does not use as well: {@code equals} leaves them out, but they can be read. */
    static boolean allEqual(CircuitBreakerConfig one, CircuitBreakerConfig other) {
        return one.equals(other)
                && ALL.stream()
                        .map(Setting::inForce)
                        .filter(Objects::nonNull)
                        .allMatch(getter -> getter.apply(one).equals(getter.apply(other)));
    }

    boolean isCores() {
        return inForce != null;
    }

    @SuppressWarnings("unchecked") // The value came from this setting's own accessor.
    void apply(Object value, CircuitBreakerConfig.Builder builder) {
        setter.accept(builder, (T) value);
    }

    private static void applyPreset(CircuitBreakerConfig.Builder builder, Preset preset) {
        CircuitBreakerConfig numbers = switch (preset) {
            case DEFAULT -> CircuitBreakerConfig.defaults();
            case AGGRESSIVE -> CircuitBreakerConfig.aggressive();
            case LENIENT -> CircuitBreakerConfig.lenient();
            case ADAPTIVE -> CircuitBreakerConfig.adaptive();
        };
        if (numbers.isAdaptive()) {
            builder.adaptive();
            return;
        }
        builder.failureThreshold(numbers.failureThreshold())
                .successThreshold(numbers.successThreshold())
                .openTimeout(numbers.openTimeout())
                .halfOpenMaxAttempts(numbers.halfOpenMaxAttempts());
    }

    /** The binder loads any class, whatever the bound of the list's type. */
    private static List<Class<? extends Throwable>> exceptions(List<Class<? extends Throwable>> types) {
        for (Object type : types) {
            if (!(type instanceof Class<?> loaded && Throwable.class.isAssignableFrom(loaded))) {
                throw new IllegalArgumentException("it must list exception classes, but has " + type);
            }
        }
        return types;
    }
}
