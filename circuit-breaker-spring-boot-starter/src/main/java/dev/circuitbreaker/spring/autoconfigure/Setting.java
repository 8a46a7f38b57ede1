package dev.circuitbreaker.spring.autoconfigure;

import static java.util.Objects.requireNonNull;

import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.spring.autoconfigure.CircuitBreakerProperties.Settings;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Ties a key to its bound value and to its method on core's builder. */
record Setting<T>(String key, Function<Settings, @Nullable T> read, BiConsumer<CircuitBreakerConfig.Builder, T> write) {
    /** The preset is first, so that the keys beside it override it. */
    static final List<Setting<?>> ALL = List.of(
            new Setting<>("preset", Settings::preset, Setting::applyPreset),
            new Setting<>(
                    "failure-threshold", Settings::failureThreshold, CircuitBreakerConfig.Builder::failureThreshold),
            new Setting<>(
                    "success-threshold", Settings::successThreshold, CircuitBreakerConfig.Builder::successThreshold),
            new Setting<>("open-timeout", Settings::openTimeout, CircuitBreakerConfig.Builder::openTimeout),
            new Setting<>(
                    "half-open-max-attempts",
                    Settings::halfOpenMaxAttempts,
                    CircuitBreakerConfig.Builder::halfOpenMaxAttempts),
            new Setting<>(
                    "half-open-failure-rate",
                    Settings::halfOpenFailureRate,
                    CircuitBreakerConfig.Builder::halfOpenFailureRate),
            new Setting<>(
                    "failure-rate-threshold",
                    Settings::failureRateThreshold,
                    CircuitBreakerConfig.Builder::failureRateThreshold),
            new Setting<>("window-calls", Settings::windowCalls, CircuitBreakerConfig.Builder::windowCalls),
            new Setting<>("window-duration", Settings::windowDuration, CircuitBreakerConfig.Builder::windowDuration),
            new Setting<>("minimum-calls", Settings::minimumCalls, CircuitBreakerConfig.Builder::minimumCalls),
            new Setting<>(
                    "slow-call-threshold",
                    Settings::slowCallThreshold,
                    CircuitBreakerConfig.Builder::slowCallThreshold),
            new Setting<>("call-timeout", Settings::callTimeout, CircuitBreakerConfig.Builder::callTimeout),
            new Setting<>("max-open-timeout", Settings::maxOpenTimeout, CircuitBreakerConfig.Builder::maxOpenTimeout),
            new Setting<>(
                    "max-concurrent-calls",
                    Settings::maxConcurrentCalls,
                    CircuitBreakerConfig.Builder::maxConcurrentCalls),
            new Setting<>("max-keys", Settings::maxKeys, CircuitBreakerConfig.Builder::maxKeys),
            new Setting<>("mode", Settings::mode, CircuitBreakerConfig.Builder::mode),
            new Setting<>("hosts", Settings::hosts, (to, hosts) -> {}),
            new Setting<>("data-sources", Settings::dataSources, (to, beans) -> {}),
            new Setting<>(
                    "ignore-exceptions",
                    Settings::ignoreExceptions,
                    (to, types) -> to.ignoreExceptions(exceptions(types))),
            new Setting<>(
                    "record-exceptions",
                    Settings::recordExceptions,
                    (to, types) -> to.recordExceptions(exceptions(types))));

    /** They say which calls are a service's, so they have no default, and core does not know them. */
    static final List<String> FOR_SERVICES = List.of("hosts", "data-sources");

    boolean isIn(Settings settings) {
        return read.apply(settings) != null;
    }

    void apply(Settings settings, CircuitBreakerConfig.Builder builder) {
        write.accept(builder, requireNonNull(read.apply(settings)));
    }

    private static void applyPreset(CircuitBreakerConfig.Builder builder, CircuitBreakerProperties.Preset preset) {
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
        for (Class<?> type : types) {
            if (type == null || !Throwable.class.isAssignableFrom(type)) {
                throw new IllegalArgumentException("it must list exception classes, but has " + type);
            }
        }
        return types;
    }
}
