package dev.circuitbreaker.core;

import static java.util.Objects.requireNonNull;

import dev.circuitbreaker.core.util.Text;
import java.time.Duration;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A value for each {@link Setting}, behind a configuration or its builder. The builder's methods ensure the types. */
@SuppressWarnings("EnumOrdinal") // Calls read some settings, and an array is nearly as quick as a field.
final class ConfigValues {
    private static final int USUAL_MINIMUM_CALLS = 20;

    private final @Nullable Object[] values;

    /** The last fixed number set since the adaptive rule was chosen. */
    @Nullable
    Setting fixedNumber;

    ConfigValues() {
        values = Stream.of(Setting.values()).map(setting -> setting.byDefault).toArray();
    }

    ConfigValues(ConfigValues original) {
        values = original.values.clone();
        fixedNumber = original.fixedNumber;
    }

    void set(Setting setting, @Nullable Object value) {
        values[setting.ordinal()] = value;
    }

    boolean has(Setting setting) {
        return values[setting.ordinal()] != null;
    }

    @SuppressWarnings({"unchecked", "TypeParameterUnusedInFormals"})
    <T> T get(Setting setting) {
        return (T) requireNonNull(values[setting.ordinal()]);
    }

    @SuppressWarnings("unchecked")
    <T> Optional<T> find(Setting setting) {
        return Optional.ofNullable((T) values[setting.ordinal()]);
    }

    boolean isFixed() {
        return !has(Setting.PRESET);
    }

    boolean isRate() {
        return has(Setting.FAILURE_RATE_THRESHOLD);
    }

    int minimumCalls() {
        int window = has(Setting.WINDOW_DURATION) ? Integer.MAX_VALUE : get(Setting.WINDOW_CALLS);
        return has(Setting.MINIMUM_CALLS) ? get(Setting.MINIMUM_CALLS) : Math.min(USUAL_MINIMUM_CALLS, window);
    }

    /** Returns the settings in force by their keys, with values as in a file, except that predicates stay as they are. */
    Map<String, Object> inForce() {
        Map<String, Object> inForce = new LinkedHashMap<>();
        for (Setting setting : Setting.values()) {
            Object value = setting == Setting.MINIMUM_CALLS ? (Object) minimumCalls() : values[setting.ordinal()];
            if (value != null && setting.inForce.test(this)) {
                inForce.put(setting.key, written(value));
            }
        }
        return inForce;
    }

    Map<String, Object> toMap() {
        Map<String, Object> shown = inForce();
        shown.values().removeIf(Predicate.class::isInstance);
        return Collections.unmodifiableMap(shown);
    }

    private static Object written(Object value) {
        if (value instanceof Duration time) {
            return Text.exactly(time);
        } else if (value instanceof Enum<?> choice) {
            return choice.name().toLowerCase(Locale.ROOT);
        } else if (value instanceof List<?> types) {
            return types.stream().map(type -> ((Class<?>) type).getName()).toList();
        }
        return value;
    }
}
