package dev.circuitbreaker.core;

import static java.util.Objects.requireNonNull;

import dev.circuitbreaker.core.util.Checks;
import dev.circuitbreaker.core.util.Text;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The immutable settings of a circuit breaker. Use a preset, such as {@link #defaults()}, or build your own:
 *
 * <pre>{@code
 * CircuitBreakerConfig config = CircuitBreakerConfig.builder()
 *         .failureRateThreshold(50)
 *         .windowCalls(100)
 *         .openTimeout(Duration.ofSeconds(10))
 *         .build();
 * }</pre>
 *
 * <p>Each setting is explained on its {@link Builder} method. The names are the {@code application.yml} keys in camel
 * case.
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

    /**
     * {@return the default settings} The breaker opens after 5 failures in a row, waits 30 seconds, and closes after 3
     * successful probes.
     */
    public static CircuitBreakerConfig defaults() {
        return DEFAULTS;
    }

    /**
     * {@return a preset that opens sooner and waits longer} The breaker opens after 3 failures in a row, waits 60
     * seconds, and closes after 5 successful probes.
     */
    public static CircuitBreakerConfig aggressive() {
        return AGGRESSIVE;
    }

    /**
     * {@return a preset that tolerates more failures} The breaker opens after 10 failures in a row, waits 15 seconds,
     * and closes after 2 successful probes.
     */
    public static CircuitBreakerConfig lenient() {
        return LENIENT;
    }

    /**
     * {@return a preset that learns its thresholds from traffic}
     *
     * @see Builder#adaptive()
     */
    public static CircuitBreakerConfig adaptive() {
        return builder().adaptive().build();
    }

    /** {@return a builder that starts from {@link #defaults()}} */
    public static Builder builder() {
        return new Builder();
    }

    /** {@return a builder that starts from these settings} */
    public Builder toBuilder() {
        return values.copy();
    }

    /**
     * {@return whether the adaptive rule is in use} If so, the failure threshold, success threshold, open timeout and
     * number of probes do not apply.
     */
    public boolean isAdaptive() {
        return values.adaptive;
    }

    /**
     * {@return the number of failures in a row that opens the breaker} It does not apply under a failure rate or the
     * adaptive rule.
     */
    public int failureThreshold() {
        return values.failureThreshold;
    }

    /** {@return the number of successful probes that closes the breaker} */
    public int successThreshold() {
        return values.successThreshold;
    }

    /** {@return how long the breaker stays open before it allows probes} */
    public Duration openTimeout() {
        return values.openTimeout;
    }

    /** {@return how many probes may run at once} */
    public int halfOpenMaxAttempts() {
        return values.halfOpenMaxAttempts;
    }

    /** {@return the percentage of failed probes that opens the breaker again, or empty if one is enough} */
    public Optional<Double> halfOpenFailureRate() {
        return Optional.ofNullable(values.halfOpenFailureRate);
    }

    /** {@return the exceptions that are neither success nor failure} */
    public List<Class<? extends Throwable>> ignoreExceptions() {
        return values.ignoreExceptions;
    }

    /** {@return the exception types that count as failures, or an empty list if there is no such restriction} */
    public List<Class<? extends Throwable>> recordExceptions() {
        return values.recordExceptions;
    }

    /** {@return the percentage of failed calls that opens the breaker, or empty under another rule} */
    public Optional<Double> failureRateThreshold() {
        return Optional.ofNullable(values.failureRateThreshold);
    }

    /** {@return the size of the window in calls} It does not apply if {@link #windowDuration()} is set. */
    public int windowCalls() {
        return values.windowCalls;
    }

    /** {@return the length of the window, or empty if it is measured in calls} */
    public Optional<Duration> windowDuration() {
        return Optional.ofNullable(values.windowDuration);
    }

    /** {@return the calls needed before the rate is judged} */
    public int minimumCalls() {
        int window = values.windowDuration != null ? Integer.MAX_VALUE : values.windowCalls;
        return values.minimumCalls != null ? values.minimumCalls : Math.min(20, window);
    }

    /** {@return the time after which a call is a failure, if there is one} */
    public Optional<Duration> slowCallThreshold() {
        return Optional.ofNullable(values.slowCallThreshold);
    }

    /** {@return the time after which a call is ended, if there is one} */
    public Optional<Duration> callTimeout() {
        return Optional.ofNullable(values.callTimeout);
    }

    /** {@return how long a call waits for a slot under a limit, if it waits at all} */
    public Optional<Duration> maxWait() {
        return Optional.ofNullable(values.maxWait);
    }

    /** {@return the upper limit on the open timeout as it backs off, if one is set} */
    public Optional<Duration> maxOpenTimeout() {
        return Optional.ofNullable(values.maxOpenTimeout);
    }

    /** {@return whether the breaker refuses calls or only observes} */
    public Mode mode() {
        return values.mode;
    }

    /** {@return how many keyed breakers a name keeps} */
    public int maxKeys() {
        return values.maxKeys;
    }

    /** {@return the most tries of a call that is safe to repeat} */
    public int maxAttempts() {
        return values.maxAttempts;
    }

    /** {@return the time after which a try is given up for another, if any} */
    public Optional<Duration> attemptTimeout() {
        return Optional.ofNullable(values.attemptTimeout);
    }

    /** {@return the most calls that may be in flight, if that is limited} */
    public Optional<Integer> maxConcurrentCalls() {
        return Optional.ofNullable(values.maxConcurrentCalls);
    }

    /** {@return the test that adds to {@link #ignoreExceptions()}, if there is one} */
    public Optional<Predicate<Throwable>> ignoreException() {
        return Optional.ofNullable(values.ignoreException);
    }

    /** {@return the test that adds to {@link #recordExceptions()}, if there is one} */
    public Optional<Predicate<Throwable>> recordException() {
        return Optional.ofNullable(values.recordException);
    }

    /** {@return the test for results that are failures, if there is one} */
    public Optional<Predicate<Object>> recordResult() {
        return Optional.ofNullable(values.recordResult);
    }

    /**
     * {@return the settings in force, with keys and values as in a configuration file} The map is unmodifiable and
     * meant for display.
     */
    public Map<String, Object> toMap() {
        Map<String, @Nullable Object> shown = new LinkedHashMap<>();
        if (values.adaptive) {
            shown.put("preset", "adaptive");
        } else if (values.failureRateThreshold == null) {
            shown.put("failure-threshold", values.failureThreshold);
        } else {
            shown.put("failure-rate-threshold", values.failureRateThreshold);
            shown.put("window-duration", values.windowDuration);
            shown.put("window-calls", values.windowDuration == null ? values.windowCalls : null);
            shown.put("minimum-calls", minimumCalls());
        }
        if (!values.adaptive) {
            shown.put("success-threshold", values.successThreshold);
            shown.put("open-timeout", values.openTimeout);
            shown.put("half-open-max-attempts", values.halfOpenMaxAttempts);
            shown.put("half-open-failure-rate", values.halfOpenFailureRate);
        }
        shown.put("max-open-timeout", values.maxOpenTimeout);
        shown.put("slow-call-threshold", values.slowCallThreshold);
        shown.put("call-timeout", values.callTimeout);
        shown.put("max-attempts", values.maxAttempts);
        shown.put("attempt-timeout", values.maxAttempts > 1 ? values.attemptTimeout : null);
        shown.put("max-wait", values.maxWait);
        shown.put("max-concurrent-calls", values.maxConcurrentCalls);
        shown.put("max-keys", values.maxKeys);
        shown.put("mode", values.mode.name().toLowerCase(Locale.ROOT));
        shown.put(
                "ignore-exceptions",
                values.ignoreExceptions.stream().map(Class::getName).toList());
        shown.put(
                "record-exceptions",
                values.recordExceptions.stream().map(Class::getName).toList());
        shown.values().removeIf(Objects::isNull);
        shown.replaceAll((key, value) -> value instanceof Duration time ? Text.exactly(time) : value);
        return Collections.unmodifiableMap(shown);
    }

    private List<Optional<?>> tests() {
        return List.of(ignoreException(), recordException(), recordResult());
    }

    /** Two configurations are equal when the same settings are in force. */
    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof CircuitBreakerConfig that
                && toMap().equals(that.toMap())
                && tests().equals(that.tests());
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
        /** Refuses calls as the breaker's state requires. This is the default. */
        ENFORCE,
        /**
         * Changes state as usual, but refuses calls only when forced open. A call that would have been refused runs,
         * and its outcome does not affect the state.
         */
        OBSERVE
    }

    /**
     * A builder of {@link CircuitBreakerConfig}. Each method checks its value at once, and {@link #build()} checks the
     * combination. An invalid value causes an {@link IllegalArgumentException} that names the setting and its valid
     * range.
     */
    public static final class Builder implements Cloneable {
        private int failureThreshold = 5;
        private int successThreshold = 3;
        private Duration openTimeout = Duration.ofSeconds(30);
        private int halfOpenMaxAttempts = 3;
        private int windowCalls = 100;
        private int maxKeys = 10_000;
        private int maxAttempts = 3;
        private Mode mode = Mode.ENFORCE;
        private List<Class<? extends Throwable>> ignoreExceptions = List.of();
        private List<Class<? extends Throwable>> recordExceptions = List.of();
        private boolean adaptive;
        private @Nullable Double halfOpenFailureRate;
        private @Nullable Double failureRateThreshold;
        private @Nullable Duration windowDuration;
        private @Nullable Integer minimumCalls;
        private @Nullable Duration slowCallThreshold;
        private @Nullable Duration callTimeout;
        private @Nullable Duration attemptTimeout;
        private @Nullable Duration maxWait;
        private @Nullable Duration maxOpenTimeout;
        private @Nullable Integer maxConcurrentCalls;
        private @Nullable Predicate<Throwable> ignoreException;
        private @Nullable Predicate<Throwable> recordException;
        private @Nullable Predicate<Object> recordResult;
        /** The key of the last fixed number that was set since the adaptive rule was chosen. */
        private @Nullable String fixedNumber;

        private Builder() {}

        /**
         * Opens the breaker after a number of failures in a row. A success resets the count. This replaces a failure
         * rate or the adaptive rule.
         *
         * @param failures at least 1; the default is 5
         * @return this builder
         */
        public Builder failureThreshold(int failures) {
            failureThreshold = Checks.atLeastOne("failure-threshold", failures);
            failureRateThreshold = null;
            adaptive = false;
            return this;
        }

        /**
         * Sets how many successful probes close the breaker.
         *
         * @param successes at least 1; the default is 3
         * @return this builder
         */
        public Builder successThreshold(int successes) {
            successThreshold = Checks.atLeastOne("success-threshold", successes);
            fixedNumber = "success-threshold";
            return this;
        }

        /**
         * Sets how long the breaker stays open before it allows probes. A probe that has not reported within this time
         * also loses its slot.
         *
         * @param timeout a positive duration; the default is 30 seconds
         * @return this builder
         */
        public Builder openTimeout(Duration timeout) {
            openTimeout = Checks.positive("open-timeout", timeout);
            fixedNumber = "open-timeout";
            return this;
        }

        /**
         * Sets how many probes may run at once. This may be lower than the success threshold.
         *
         * @param probes at least 1; the default is 3
         * @return this builder
         */
        public Builder halfOpenMaxAttempts(int probes) {
            halfOpenMaxAttempts = Checks.atLeastOne("half-open-max-attempts", probes);
            fixedNumber = "half-open-max-attempts";
            return this;
        }

        /**
         * Lets some probes fail, for a service that always has some errors. A failed probe opens the breaker again only
         * when the failures reach this share of themselves plus the success threshold. At 50, with a success threshold of
         * 5, five successes close the breaker unless five failures come first.
         *
         * @param percent above 0 and below 100; by default one failure is enough
         * @return this builder
         */
        public Builder halfOpenFailureRate(double percent) {
            Checks.require(
                    percent > 0 && percent < 100,
                    "half-open-failure-rate",
                    "a percentage above 0 and below 100",
                    percent);
            halfOpenFailureRate = percent;
            fixedNumber = "half-open-failure-rate";
            return this;
        }

        /**
         * Sets the exceptions that count as neither success nor failure. This takes precedence over
         * {@code recordExceptions}.
         *
         * @param types the types, replacing any set earlier; subclasses and causes match too
         * @return this builder
         */
        public Builder ignoreExceptions(Collection<? extends Class<? extends Throwable>> types) {
            ignoreExceptions = List.copyOf(types);
            return this;
        }

        /**
         * Sets the exceptions to ignore, as {@link #ignoreExceptions(Collection)} does.
         *
         * @param types the types, replacing any set earlier; subclasses and causes match too
         * @return this builder
         */
        @SafeVarargs
        @SuppressWarnings("varargs") // The array is only copied.
        public final Builder ignoreExceptions(Class<? extends Throwable>... types) {
            return ignoreExceptions(List.of(types));
        }

        /**
         * Sets the only exceptions that count as failures. Others count as successes, unless they are ignored. An empty
         * list, the default, removes this restriction.
         *
         * @param types the types, replacing any set earlier; subclasses and causes match too
         * @return this builder
         */
        public Builder recordExceptions(Collection<? extends Class<? extends Throwable>> types) {
            recordExceptions = List.copyOf(types);
            return this;
        }

        /**
         * Sets the exceptions that count as failures, as {@link #recordExceptions(Collection)} does.
         *
         * @param types the types, replacing any set earlier; subclasses and causes match too
         * @return this builder
         */
        @SafeVarargs
        @SuppressWarnings("varargs") // The array is only copied.
        public final Builder recordExceptions(Class<? extends Throwable>... types) {
            return recordExceptions(List.of(types));
        }

        /**
         * Opens the breaker when a percentage of the calls in the window has failed. This replaces a failure threshold
         * or the adaptive rule.
         *
         * @param percent above 0 and at most 100
         * @return this builder
         */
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
         * Lets the breaker decide when to open, probe and close. It learns from the service's traffic, latency and
         * timeouts, and refuses calls only while none succeeds, most time out, or a queue keeps growing.
         * This replaces a failure threshold or a failure rate.
         *
         * <p>If you then set a success threshold, open timeout or number of probes, {@link #build()} fails. Use
         * {@link #maxOpenTimeout} to limit the time between probes.
         *
         * @return this builder
         */
        public Builder adaptive() {
            fixedNumber = null;
            adaptive = true;
            failureRateThreshold = null;
            return this;
        }

        /**
         * Measures the failure rate over a number of recent calls. This replaces {@link #windowDuration}.
         *
         * @param calls 1 to 100,000; the default is 100
         * @return this builder
         */
        public Builder windowCalls(int calls) {
            Checks.require(calls >= 1 && calls <= 100_000, "window-calls", "1 to 100000", calls);
            windowCalls = calls;
            windowDuration = null;
            return this;
        }

        /**
         * Measures the failure rate over a recent period. This replaces {@link #windowCalls}.
         *
         * @param span a positive duration, which the window follows to within 5%
         * @return this builder
         */
        public Builder windowDuration(Duration span) {
            windowDuration = Checks.positive("window-duration", span);
            return this;
        }

        /**
         * Sets how many calls the window must hold before the failure rate can open the breaker.
         *
         * @param calls at least 1; the default is 20, or the size of a window of calls if that is smaller
         * @return this builder
         */
        public Builder minimumCalls(int calls) {
            minimumCalls = Checks.atLeastOne("minimum-calls", calls);
            return this;
        }

        /**
         * Counts a call that takes too long as one failure. The call is not interrupted, and its caller still gets the
         * result.
         *
         * <p>A slow call counts from the moment that it passes the threshold, while it is still running.
         *
         * @param threshold a positive duration; there is none by default
         * @return this builder
         */
        public Builder slowCallThreshold(Duration threshold) {
            slowCallThreshold = Checks.positive("slow-call-threshold", threshold);
            return this;
        }

        /**
         * Ends a call that takes too long with a {@link CallTimeoutException}. It is one failure, from that moment.
         *
         * <p>A future fails, and the operation's stage is cancelled. A blocking call stays on the caller's thread and
         * is interrupted. If it ignores that and returns a value, the caller gets the value. In observe mode the failure
         * is counted, but no call is ended.
         *
         * @param timeout a positive duration; there is none by default
         * @return this builder
         */
        public Builder callTimeout(Duration timeout) {
            callTimeout = Checks.positive("call-timeout", timeout);
            return this;
        }

        /**
         * Limits the tries of a call that is {@linkplain CircuitBreaker#idempotent safe to repeat}. No other call is retried.
         *
         * @param tries at least 1, which switches retries off; the default is 3
         * @return this builder
         */
        public Builder maxAttempts(int tries) {
            maxAttempts = Checks.atLeastOne("max-attempts", tries);
            return this;
        }

        /**
         * Gives up a try that takes too long, but only if another will follow. The last has all that is left of the call timeout.
         *
         * @param timeout a positive duration, shorter than the call timeout; there is none by default
         * @return this builder
         */
        public Builder attemptTimeout(Duration timeout) {
            attemptTimeout = Checks.positive("attempt-timeout", timeout);
            return this;
        }

        /**
         * Lets a call wait for a slot under a cap or a learned limit before it is refused. It never waits for an open
         * breaker. Calls go in order of arrival, and the wait is no part of a call's own time.
         *
         * @param longest a positive duration; by default a call is refused at once
         * @return this builder
         */
        public Builder maxWait(Duration longest) {
            maxWait = Checks.positive("max-wait", longest);
            return this;
        }

        /**
         * Doubles the open timeout after each failed recovery, up to a limit. The wait is shortened at random by up to
         * 20%.
         *
         * @param cap the longest wait; at least the open timeout, unless the rule is adaptive
         * @return this builder
         */
        public Builder maxOpenTimeout(Duration cap) {
            maxOpenTimeout = Checks.positive("max-open-timeout", cap);
            return this;
        }

        /**
         * Sets how many {@linkplain CircuitBreakerRegistry#get(String, String) keyed breakers} a name keeps.
         *
         * @param keys at least 1; the default is 10,000
         * @return this builder
         */
        public Builder maxKeys(int keys) {
            maxKeys = Checks.atLeastOne("max-keys", keys);
            return this;
        }

        /**
         * Limits the calls in flight, under any rule. One more is refused at once. A call keeps its slot until it really
         * ends, and each key has its own limit. Calls that began while there was no limit do not count against it.
         *
         * @param calls at least 1
         * @return this builder
         */
        public Builder maxConcurrentCalls(int calls) {
            maxConcurrentCalls = Checks.atLeastOne("max-concurrent-calls", calls);
            return this;
        }

        /**
         * Sets whether the breaker refuses calls or only observes.
         *
         * @param mode the mode; the default is {@link Mode#ENFORCE}
         * @return this builder
         */
        public Builder mode(Mode mode) {
            this.mode = requireNonNull(mode, "mode");
            return this;
        }

        /**
         * Adds to the exceptions that count as neither a success nor a failure, where their class does not tell.
         *
         * @param isIgnored tests what was thrown, and each of its causes
         * @return this builder
         */
        public Builder ignoreException(Predicate<Throwable> isIgnored) {
            ignoreException = either(ignoreException, requireNonNull(isIgnored, "ignoreException"));
            return this;
        }

        /**
         * Adds to the exceptions that are failures, where their class does not tell. As with {@link #recordExceptions},
         * all others are then successes.
         *
         * @param isFailure tests what was thrown, and each of its causes
         * @return this builder
         */
        public Builder recordException(Predicate<Throwable> isFailure) {
            recordException = either(recordException, requireNonNull(isFailure, "recordException"));
            return this;
        }

        /**
         * Counts some returned values as failures. The caller still gets the value.
         *
         * @param isFailure returns true for a value that is a failure; it may be given null
         * @return this builder
         */
        public Builder recordResult(Predicate<Object> isFailure) {
            recordResult = requireNonNull(isFailure, "recordResult");
            return this;
        }

        /**
         * Builds the configuration.
         *
         * @return the immutable settings
         * @throws IllegalArgumentException if two settings conflict
         */
        public CircuitBreakerConfig build() {
            CircuitBreakerConfig config = new CircuitBreakerConfig(copy());
            int minimum = config.minimumCalls();
            if (config.windowDuration().isEmpty() && minimum > config.windowCalls()) {
                Checks.require(false, "minimum-calls", "at most window-calls (" + config.windowCalls() + ")", minimum);
            }
            if (config.isAdaptive() && fixedNumber != null) {
                throw new IllegalArgumentException(
                        fixedNumber + " must not be set with the adaptive preset, which decides that itself");
            }
            if (attemptTimeout != null && callTimeout != null && attemptTimeout.compareTo(callTimeout) >= 0) {
                Checks.require(
                        false,
                        "attempt-timeout",
                        "shorter than call-timeout (" + Text.exactly(callTimeout) + ")",
                        Text.exactly(attemptTimeout));
            }
            Duration cap = config.maxOpenTimeout().orElse(config.openTimeout());
            if (!config.isAdaptive() && cap.compareTo(config.openTimeout()) < 0) {
                String range = "at least open-timeout (" + Text.exactly(config.openTimeout()) + ")";
                Checks.require(false, "max-open-timeout", range, Text.exactly(cap));
            }
            return config;
        }

        private static Predicate<Throwable> either(@Nullable Predicate<Throwable> earlier, Predicate<Throwable> test) {
            return earlier == null ? test : earlier.or(test);
        }

        private Builder copy() {
            try {
                return (Builder) clone();
            } catch (CloneNotSupportedException impossible) {
                throw new AssertionError(impossible);
            }
        }
    }
}
