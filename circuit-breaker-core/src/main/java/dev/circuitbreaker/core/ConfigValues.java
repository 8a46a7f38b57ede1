package dev.circuitbreaker.core;

import static java.util.Objects.requireNonNullElse;

import dev.circuitbreaker.core.util.Checks;
import dev.circuitbreaker.core.util.Text;
import java.time.Duration;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The fields behind a configuration and its builder: their defaults, which go together, and which are in force. */
final class ConfigValues implements Cloneable {
    private static final int USUAL_MINIMUM_CALLS = 20;

    int failureThreshold = 5;
    int successThreshold = 3;
    Duration openTimeout = Duration.ofSeconds(30);
    int halfOpenMaxAttempts = 3;
    List<Class<? extends Throwable>> ignoreExceptions = List.of();
    List<Class<? extends Throwable>> recordExceptions = List.of();

    @Nullable
    Double failureRateThreshold;

    @Nullable
    Double halfOpenFailureRate;

    boolean adaptive;
    /** The last fixed number set since the adaptive rule was chosen. */
    @Nullable
    String fixedNumber;

    int windowCalls = 100;

    @Nullable
    Duration windowDuration;

    @Nullable
    Integer minimumCalls;

    @Nullable
    Duration slowCallThreshold;

    @Nullable
    Duration callTimeout;

    @Nullable
    Duration maxOpenTimeout;

    @Nullable
    Integer maxConcurrentCalls;

    int maxKeys = 10_000;
    CircuitBreakerConfig.Mode mode = CircuitBreakerConfig.Mode.ENFORCE;

    @Nullable
    Predicate<Object> recordResult;

    @Nullable
    Predicate<Throwable> ignoreException;

    @Nullable
    Predicate<Throwable> recordException;

    ConfigValues copy() {
        try {
            return (ConfigValues) clone();
        } catch (CloneNotSupportedException impossible) {
            throw new AssertionError(impossible);
        }
    }

    int minimumCalls() {
        int byDefault = windowDuration == null ? Math.min(USUAL_MINIMUM_CALLS, windowCalls) : USUAL_MINIMUM_CALLS;
        return requireNonNullElse(minimumCalls, byDefault);
    }

    void checkCombination() {
        if (minimumCalls != null && windowDuration == null) {
            Checks.require(
                    minimumCalls <= windowCalls,
                    "minimum-calls",
                    "at most window-calls (" + windowCalls + ")",
                    minimumCalls);
        }
        if (adaptive && fixedNumber != null) {
            throw new IllegalArgumentException(
                    fixedNumber + " must not be set with the adaptive preset, which decides that itself");
        }
        if (maxOpenTimeout != null && !adaptive) {
            Checks.require(
                    maxOpenTimeout.compareTo(openTimeout) >= 0,
                    "max-open-timeout",
                    "at least open-timeout (" + Text.exactly(openTimeout) + ")",
                    Text.exactly(maxOpenTimeout));
        }
    }

    Map<String, Object> toMap() {
        Map<String, @Nullable Object> all = new LinkedHashMap<>();
        if (adaptive) {
            all.put("preset", "adaptive");
        } else if (failureRateThreshold == null) {
            all.put("failure-threshold", failureThreshold);
        } else {
            all.put("failure-rate-threshold", failureRateThreshold);
            all.put("window-duration", windowDuration);
            all.put("window-calls", windowDuration == null ? windowCalls : null);
            all.put("minimum-calls", minimumCalls());
        }
        if (!adaptive) {
            all.put("success-threshold", successThreshold);
            all.put("open-timeout", openTimeout);
            all.put("half-open-max-attempts", halfOpenMaxAttempts);
            all.put("half-open-failure-rate", halfOpenFailureRate);
        }
        all.put("max-open-timeout", maxOpenTimeout);
        all.put("slow-call-threshold", slowCallThreshold);
        all.put("call-timeout", callTimeout);
        all.put("max-concurrent-calls", maxConcurrentCalls);
        all.put("max-keys", maxKeys);
        all.put("mode", mode.name().toLowerCase(Locale.ROOT));
        all.put(
                "ignore-exceptions",
                ignoreExceptions.stream().map(Class::getName).toList());
        all.put(
                "record-exceptions",
                recordExceptions.stream().map(Class::getName).toList());
        Map<String, Object> set = new LinkedHashMap<>();
        all.forEach((key, value) -> {
            if (value != null) {
                set.put(key, value instanceof Duration time ? Text.exactly(time) : value);
            }
        });
        return Collections.unmodifiableMap(set);
    }
}
