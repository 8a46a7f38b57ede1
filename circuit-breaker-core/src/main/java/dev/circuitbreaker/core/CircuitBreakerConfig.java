package dev.circuitbreaker.core;

import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A breaker's settings. Immutable: start from a preset or {@link #builder()}. Each setting is named as its key in
 * {@code application.yml}, in camel case, and is explained on its {@link Builder} method.
 */
public final class CircuitBreakerConfig {
    private static final CircuitBreakerConfig DEFAULTS = builder().build();
    private static final CircuitBreakerConfig AGGRESSIVE = preset(3, 5, 60);
    private static final CircuitBreakerConfig LENIENT = preset(10, 2, 15);

    /** A private copy that nothing changes. The final field publishes it safely. */
    private final Builder values;

    private CircuitBreakerConfig(Builder values) {
        this.values = values;
    }

    private static CircuitBreakerConfig preset(int failures, int successes, int openSeconds) {
        return builder()
                .failureThreshold(failures)
                .successThreshold(successes)
                .openTimeout(Duration.ofSeconds(openSeconds))
                .build();
    }

    /** Opens after 5 failures in a row, probes after 30 seconds and closes after 3 good probes. */
    public static CircuitBreakerConfig defaults() {
        return DEFAULTS;
    }

    /** Opens after 3 failures in a row, probes after 60 seconds and closes after 5 good probes. */
    public static CircuitBreakerConfig aggressive() {
        return AGGRESSIVE;
    }

    /** Opens after 10 failures in a row, probes after 15 seconds and closes after 2 good probes. */
    public static CircuitBreakerConfig lenient() {
        return LENIENT;
    }

    /** Returns a builder that starts from {@link #defaults()}. */
    public static Builder builder() {
        return new Builder();
    }

    /** Returns a builder that starts from these settings. */
    public Builder toBuilder() {
        return new Builder(values);
    }

    /** Returns the failures in a row that open it. */
    public int failureThreshold() {
        return values.failureThreshold;
    }

    /** Returns the successful probes that close it. */
    public int successThreshold() {
        return values.successThreshold;
    }

    /** Returns the time it stays open before it probes. */
    public Duration openTimeout() {
        return values.openTimeout;
    }

    /** Returns how many probes may run at once. */
    public int halfOpenMaxAttempts() {
        return values.halfOpenMaxAttempts;
    }

    /** Returns the exceptions that are neither success nor failure. */
    public List<Class<? extends Throwable>> ignoreExceptions() {
        return values.ignoreExceptions;
    }

    /** Returns the only exceptions that are failures; empty when all are. */
    public List<Class<? extends Throwable>> recordExceptions() {
        return values.recordExceptions;
    }

    /** Returns the settings in force, for display: keys and values as a configuration file would have them. */
    public Map<String, Object> toMap() {
        Map<String, Object> map = new LinkedHashMap<>();
        map.put("failure-threshold", failureThreshold());
        map.put("success-threshold", successThreshold());
        map.put("open-timeout", Text.exactly(openTimeout()));
        map.put("half-open-max-attempts", halfOpenMaxAttempts());
        map.put(
                "ignore-exceptions",
                ignoreExceptions().stream().map(Class::getName).toList());
        map.put(
                "record-exceptions",
                recordExceptions().stream().map(Class::getName).toList());
        return Collections.unmodifiableMap(map);
    }

    /** Two configurations are equal when the same settings are in force. */
    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof CircuitBreakerConfig that && toMap().equals(that.toMap());
    }

    @Override
    public int hashCode() {
        return toMap().hashCode();
    }

    @Override
    public String toString() {
        return "CircuitBreakerConfig" + toMap();
    }

    /** Collects settings. A bad one is refused with an {@link IllegalArgumentException} that names it and its range. */
    public static final class Builder {
        private int failureThreshold = 5;
        private int successThreshold = 3;
        private Duration openTimeout = Duration.ofSeconds(30);
        private int halfOpenMaxAttempts = 3;
        private List<Class<? extends Throwable>> ignoreExceptions = List.of();
        private List<Class<? extends Throwable>> recordExceptions = List.of();

        private Builder() {}

        private Builder(Builder other) {
            failureThreshold = other.failureThreshold;
            successThreshold = other.successThreshold;
            openTimeout = other.openTimeout;
            halfOpenMaxAttempts = other.halfOpenMaxAttempts;
            ignoreExceptions = other.ignoreExceptions;
            recordExceptions = other.recordExceptions;
        }

        /** Opens after this many failures in a row. A success starts the count again. */
        public Builder failureThreshold(int failures) {
            failureThreshold = Checks.atLeastOne("failure-threshold", failures);
            return this;
        }

        /** Closes after this many successful probes. */
        public Builder successThreshold(int successes) {
            successThreshold = Checks.atLeastOne("success-threshold", successes);
            return this;
        }

        /** Stays open this long before it probes. A probe that is silent this long gives up its slot. */
        public Builder openTimeout(Duration timeout) {
            openTimeout = Checks.positive("open-timeout", timeout);
            return this;
        }

        /** Lets this many probes run at once. It may be lower than the success threshold. */
        public Builder halfOpenMaxAttempts(int probes) {
            halfOpenMaxAttempts = Checks.atLeastOne("half-open-max-attempts", probes);
            return this;
        }

        /**
         * Counts these as neither success nor failure, whatever {@code recordExceptions} says. Subclasses and causes
         * match too. Replaces the earlier list.
         */
        public Builder ignoreExceptions(Collection<? extends Class<? extends Throwable>> types) {
            ignoreExceptions = List.copyOf(types);
            return this;
        }

        /** See {@link #ignoreExceptions(Collection)}. */
        @SafeVarargs
        @SuppressWarnings("varargs") // The array is only copied.
        public final Builder ignoreExceptions(Class<? extends Throwable>... types) {
            return ignoreExceptions(List.of(types));
        }

        /**
         * Counts only these as failures, and other exceptions as successes. Subclasses and causes match too. Replaces
         * the earlier list; an empty one means all.
         */
        public Builder recordExceptions(Collection<? extends Class<? extends Throwable>> types) {
            recordExceptions = List.copyOf(types);
            return this;
        }

        /** See {@link #recordExceptions(Collection)}. */
        @SafeVarargs
        @SuppressWarnings("varargs") // The array is only copied.
        public final Builder recordExceptions(Class<? extends Throwable>... types) {
            return recordExceptions(List.of(types));
        }

        /** Returns the settings. */
        public CircuitBreakerConfig build() {
            return new CircuitBreakerConfig(new Builder(this));
        }
    }
}
