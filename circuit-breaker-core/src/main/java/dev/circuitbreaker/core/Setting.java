package dev.circuitbreaker.core;

import dev.circuitbreaker.core.CircuitBreakerConfig.Mode;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The table of settings, in the order in which they are shown. A row has the default, if there is one, and says when the
 * setting is in force, if not always. Copying, comparing and showing a configuration all follow from it.
 */
@SuppressWarnings("ImmutableEnumChecker") // The defaults are immutable, and the tests have no state.
enum Setting {
    /** Set only for the adaptive rule, since the other presets are just numbers. */
    PRESET(null),
    FAILURE_THRESHOLD(5, values -> values.isFixed() && !values.isRate()),
    FAILURE_RATE_THRESHOLD(null),
    WINDOW_DURATION(null, ConfigValues::isRate),
    WINDOW_CALLS(100, values -> values.isRate() && !values.has(WINDOW_DURATION)),
    /** Its default depends on the window. */
    MINIMUM_CALLS(null, ConfigValues::isRate),
    SUCCESS_THRESHOLD(3, ConfigValues::isFixed),
    OPEN_TIMEOUT(Duration.ofSeconds(30), ConfigValues::isFixed),
    HALF_OPEN_MAX_ATTEMPTS(3, ConfigValues::isFixed),
    HALF_OPEN_FAILURE_RATE(null, ConfigValues::isFixed),
    MAX_OPEN_TIMEOUT(null),
    SLOW_CALL_THRESHOLD(null),
    CALL_TIMEOUT(null),
    MAX_WAIT(null),
    MAX_CONCURRENT_CALLS(null),
    MAX_KEYS(10_000),
    MODE(Mode.ENFORCE),
    IGNORE_EXCEPTIONS(List.of()),
    RECORD_EXCEPTIONS(List.of()),
    IGNORE_EXCEPTION(null),
    RECORD_EXCEPTION(null),
    RECORD_RESULT(null);

    final String key = name().toLowerCase(Locale.ROOT).replace('_', '-');
    final @Nullable Object byDefault;
    final Predicate<ConfigValues> inForce;

    Setting(@Nullable Object byDefault) {
        this(byDefault, values -> true);
    }

    Setting(@Nullable Object byDefault, Predicate<ConfigValues> inForce) {
        this.byDefault = byDefault;
        this.inForce = inForce;
    }
}
