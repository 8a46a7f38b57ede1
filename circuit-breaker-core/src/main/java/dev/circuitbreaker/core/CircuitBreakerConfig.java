package dev.circuitbreaker.core;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.circuitbreaker.core.util.Checks;
import dev.circuitbreaker.core.util.Text;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A breaker's settings. Immutable: start from a preset or {@link #builder()}. Each setting is named as its key in
 * {@code application.yml}, in camel case, and is explained on its {@link Builder} method.
 */
public final class CircuitBreakerConfig {
    private static final int USUAL_MINIMUM_CALLS = 20;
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

    /** Has no thresholds to tune: see {@link Builder#adaptive()}. */
    public static CircuitBreakerConfig adaptive() {
        return builder().adaptive().build();
    }

    /** Returns a builder that starts from {@link #defaults()}. */
    public static Builder builder() {
        return new Builder();
    }

    /** Returns a builder that starts from these settings. */
    public Builder toBuilder() {
        return new Builder(values);
    }

    /** Returns whether its rule is the adaptive one, to which the four numbers below do not apply. */
    public boolean isAdaptive() {
        return values.adaptive;
    }

    /** Returns the failures in a row that open it, unless a failure rate or the adaptive rule decides. */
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

    /** Returns the percentage of failures that opens it, if that is its rule. */
    public Optional<Double> failureRateThreshold() {
        return Optional.ofNullable(values.failureRateThreshold);
    }

    /** Returns the calls in the window, which applies unless there is a {@link #windowDuration()}. */
    public int windowCalls() {
        return values.windowCalls;
    }

    /** Returns the span of the window, if it goes by time. */
    public Optional<Duration> windowDuration() {
        return Optional.ofNullable(values.windowDuration);
    }

    /** Returns the calls needed before the rate is judged. */
    public int minimumCalls() {
        int byDefault =
                values.windowDuration == null ? Math.min(USUAL_MINIMUM_CALLS, windowCalls()) : USUAL_MINIMUM_CALLS;
        return requireNonNullElse(values.minimumCalls, byDefault);
    }

    /** Returns the time after which a call is a failure, if there is one. */
    public Optional<Duration> slowCallThreshold() {
        return Optional.ofNullable(values.slowCallThreshold);
    }

    /** Returns the longest time open, if it backs off. */
    public Optional<Duration> maxOpenTimeout() {
        return Optional.ofNullable(values.maxOpenTimeout);
    }

    /** Returns whether it refuses calls or only observes. */
    public Mode mode() {
        return values.mode;
    }

    /** Returns how many keyed breakers a name keeps. */
    public int maxKeys() {
        return values.maxKeys;
    }

    /** Returns the test for results that are failures, if there is one. */
    public Optional<Predicate<Object>> recordResult() {
        return Optional.ofNullable(values.recordResult);
    }

    /** Returns the settings in force, for display: keys and values as a configuration file would have them. */
    public Map<String, Object> toMap() {
        Map<String, Object> map = new LinkedHashMap<>();
        if (isAdaptive()) {
            map.put("preset", "adaptive");
        } else if (values.failureRateThreshold == null) {
            map.put("failure-threshold", failureThreshold());
        } else {
            map.put("failure-rate-threshold", values.failureRateThreshold);
            windowDuration()
                    .ifPresentOrElse(
                            span -> map.put("window-duration", Text.exactly(span)),
                            () -> map.put("window-calls", windowCalls()));
            map.put("minimum-calls", minimumCalls());
        }
        if (!isAdaptive()) {
            map.put("success-threshold", successThreshold());
            map.put("open-timeout", Text.exactly(openTimeout()));
            map.put("half-open-max-attempts", halfOpenMaxAttempts());
        }
        maxOpenTimeout().ifPresent(cap -> map.put("max-open-timeout", Text.exactly(cap)));
        slowCallThreshold().ifPresent(threshold -> map.put("slow-call-threshold", Text.exactly(threshold)));
        map.put("max-keys", maxKeys());
        map.put("mode", mode().name().toLowerCase(Locale.ROOT));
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
        return other instanceof CircuitBreakerConfig that
                && toMap().equals(that.toMap())
                && recordResult().equals(that.recordResult());
    }

    @Override
    public int hashCode() {
        return toMap().hashCode();
    }

    @Override
    public String toString() {
        return "CircuitBreakerConfig" + toMap();
    }

    /** Whether a breaker acts on its decisions. */
    public enum Mode {
        /** Refuses calls. */
        ENFORCE,
        /** Changes state as usual but refuses nothing unless forced open. A call that it would refuse runs, and feeds no rule. */
        OBSERVE
    }

    /** Collects settings. A bad one is refused with an {@link IllegalArgumentException} that names it and its range. */
    public static final class Builder {
        private int failureThreshold = 5;
        private int successThreshold = 3;
        private Duration openTimeout = Duration.ofSeconds(30);
        private int halfOpenMaxAttempts = 3;
        private List<Class<? extends Throwable>> ignoreExceptions = List.of();
        private List<Class<? extends Throwable>> recordExceptions = List.of();
        private @Nullable Double failureRateThreshold;
        private boolean adaptive;
        /** The last fixed number set since the adaptive rule was chosen. */
        private @Nullable String fixedNumber;

        private int windowCalls = 100;
        private @Nullable Duration windowDuration;
        private @Nullable Integer minimumCalls;
        private @Nullable Duration slowCallThreshold;
        private @Nullable Duration maxOpenTimeout;
        private int maxKeys = 10_000;
        private Mode mode = Mode.ENFORCE;
        private @Nullable Predicate<Object> recordResult;

        private Builder() {}

        private Builder(Builder other) {
            failureThreshold = other.failureThreshold;
            successThreshold = other.successThreshold;
            openTimeout = other.openTimeout;
            halfOpenMaxAttempts = other.halfOpenMaxAttempts;
            ignoreExceptions = other.ignoreExceptions;
            recordExceptions = other.recordExceptions;
            failureRateThreshold = other.failureRateThreshold;
            adaptive = other.adaptive;
            windowCalls = other.windowCalls;
            windowDuration = other.windowDuration;
            minimumCalls = other.minimumCalls;
            slowCallThreshold = other.slowCallThreshold;
            maxOpenTimeout = other.maxOpenTimeout;
            maxKeys = other.maxKeys;
            mode = other.mode;
            recordResult = other.recordResult;
        }

        /** Opens after this many failures in a row. A success starts the count again. Replaces any other rule. */
        public Builder failureThreshold(int failures) {
            failureThreshold = Checks.atLeastOne("failure-threshold", failures);
            failureRateThreshold = null;
            adaptive = false;
            return this;
        }

        /** Closes after this many successful probes. */
        public Builder successThreshold(int successes) {
            successThreshold = Checks.atLeastOne("success-threshold", successes);
            fixedNumber = "success-threshold";
            return this;
        }

        /** Stays open this long before it probes. A probe that is silent this long gives up its slot. */
        public Builder openTimeout(Duration timeout) {
            openTimeout = Checks.positive("open-timeout", timeout);
            fixedNumber = "open-timeout";
            return this;
        }

        /** Lets this many probes run at once. It may be lower than the success threshold. */
        public Builder halfOpenMaxAttempts(int probes) {
            halfOpenMaxAttempts = Checks.atLeastOne("half-open-max-attempts", probes);
            fixedNumber = "half-open-max-attempts";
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

        /** Opens when this percentage of the window has failed. Replaces any other rule. */
        public Builder failureRateThreshold(double percent) {
            Checks.require(
                    percent > 0 && percent <= 100,
                    "failure-rate-threshold",
                    "a percentage above 0 and at most 100",
                    percent);
            failureRateThreshold = percent;
            adaptive = false;
            return this;
        }

        /**
         * Learns the service's traffic, latency and usual error rate, and decides from them when to open, probe and close.
         * Replaces any other rule. Setting a success threshold, open timeout or number of probes after this is an error;
         * {@link #maxOpenTimeout} caps the time between probes.
         */
        public Builder adaptive() {
            adaptive = true;
            failureRateThreshold = null;
            fixedNumber = null;
            return this;
        }

        /** Takes the rate over the last so many calls: 100 by default, 100,000 at most. Replaces a window of time. */
        public Builder windowCalls(int calls) {
            Checks.require(calls >= 1 && calls <= 100_000, "window-calls", "1 to 100000", calls);
            windowCalls = calls;
            windowDuration = null;
            return this;
        }

        /** Takes the rate over the last so much time, to within a twentieth. Replaces a window of calls. */
        public Builder windowDuration(Duration span) {
            windowDuration = Checks.positive("window-duration", span);
            return this;
        }

        /** Judges the rate only with this many calls in the window: by default 20, or the window's calls if fewer. */
        public Builder minimumCalls(int calls) {
            minimumCalls = Checks.atLeastOne("minimum-calls", calls);
            return this;
        }

        /**
         * Counts a slower call as a failure, once, while it still runs: the next call or read notices, at most a quarter of
         * the threshold late. The call is not interrupted, and its caller still gets its result.
         */
        public Builder slowCallThreshold(Duration threshold) {
            slowCallThreshold = Checks.positive("slow-call-threshold", threshold);
            return this;
        }

        /** Doubles the time open after each failed recovery, up to this, shortened at random by up to a fifth. */
        public Builder maxOpenTimeout(Duration cap) {
            maxOpenTimeout = Checks.positive("max-open-timeout", cap);
            return this;
        }

        /** Keeps this many {@linkplain CircuitBreakerRegistry#get(String, String) keyed breakers}; 10,000 by default. */
        public Builder maxKeys(int keys) {
            maxKeys = Checks.atLeastOne("max-keys", keys);
            return this;
        }

        /** Sets whether it refuses calls, as by default, or only observes. */
        public Builder mode(Mode mode) {
            this.mode = requireNonNull(mode, "mode");
            return this;
        }

        /** Counts returned values that pass this test as failures; the caller still gets them. A value may be null. */
        public Builder recordResult(Predicate<Object> isFailure) {
            recordResult = requireNonNull(isFailure, "recordResult");
            return this;
        }

        /** Returns the settings, once it has checked that they agree with one another. */
        public CircuitBreakerConfig build() {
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
            return new CircuitBreakerConfig(new Builder(this));
        }
    }
}
