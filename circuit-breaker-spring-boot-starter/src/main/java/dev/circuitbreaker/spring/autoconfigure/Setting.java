package dev.circuitbreaker.spring.autoconfigure;

import static org.springframework.util.ReflectionUtils.invokeMethod;

import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.spring.autoconfigure.CircuitBreakerProperties.Preset;
import dev.circuitbreaker.spring.autoconfigure.CircuitBreakerProperties.Settings;
import java.lang.reflect.Method;
import java.lang.reflect.RecordComponent;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.DataObjectPropertyName;
import org.springframework.util.ClassUtils;

/** A component of {@link Settings}. Core's getter and builder method for it have the same name. */
record Setting(String key, Method accessor) {
    static final List<Setting> ALL = Stream.of(Settings.class.getRecordComponents())
            .map(RecordComponent::getAccessor)
            .map(accessor -> new Setting(DataObjectPropertyName.toDashedForm(accessor.getName()), accessor))
            .toList();

    /** They say which calls are a service's, so they have no default, and core does not know them. */
    static final List<String> FOR_SERVICES = List.of("hosts", "data-sources");

    private static final List<Method> SETTERS = List.of(CircuitBreakerConfig.Builder.class.getMethods());

    /** Compares the settings that the rule does not use as well: {@code equals} leaves them out, but they can be read. */
    static boolean allEqual(CircuitBreakerConfig one, CircuitBreakerConfig other) {
        return one.equals(other)
                && ALL.stream()
                        .filter(Setting::isCores)
                        .map(setting -> ClassUtils.getMethod(CircuitBreakerConfig.class, setting.accessor.getName()))
                        .allMatch(getter -> Objects.equals(invokeMethod(getter, one), invokeMethod(getter, other)));
    }

    boolean isCores() {
        return !key.equals("preset") && !FOR_SERVICES.contains(key);
    }

    @Nullable
    Object valueIn(Settings settings) {
        return invokeMethod(accessor, settings);
    }

    void apply(Object value, CircuitBreakerConfig.Builder builder) {
        if (value instanceof Preset preset) {
            applyPreset(builder, preset);
        } else if (isCores()) {
            if (value instanceof List<?> types) {
                checkExceptions(types);
            }
            Method setter = SETTERS.stream()
                    .filter(method -> method.getName().equals(accessor.getName())
                            && ClassUtils.isAssignableValue(method.getParameterTypes()[0], value))
                    .findFirst()
                    .orElseThrow();
            invokeMethod(setter, builder, value);
        }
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
    private static void checkExceptions(List<?> types) {
        for (Object type : types) {
            if (!(type instanceof Class<?> loaded && Throwable.class.isAssignableFrom(loaded))) {
                throw new IllegalArgumentException("it must list exception classes, but has " + type);
            }
        }
    }
}
