package dev.circuitbreaker.spring.metrics;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.CircuitBreakerRegistry;
import dev.circuitbreaker.core.CircuitBreakerSnapshot;
import dev.circuitbreaker.core.CircuitState;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import java.util.function.ToLongFunction;

/** Internal. Meters that read a breaker's own counts when they are scraped, and so add nothing to a call. */
public final class BreakerMeters implements MeterBinder {
    private final CircuitBreakerRegistry breakers;
    private final Queue<Binding> bindings = new ConcurrentLinkedQueue<>();

    /** Covers the registry's breakers, present and future. */
    public BreakerMeters(CircuitBreakerRegistry breakers) {
        this.breakers = breakers;
    }

    @Override
    public void bindTo(MeterRegistry meters) {
        breakers.watch(breaker -> {
            Binding binding = new Binding(meters, breaker);
            bindings.add(binding);
            binding.register();
        });
    }

    /** Adds and removes gauges after a change of settings, without waiting for a scrape. */
    public void followSettings() {
        bindings.forEach(Binding::followSettings);
    }

    private final class Binding {
        private final MeterRegistry meters;
        private final CircuitBreaker breaker;
        private final Map<String, Gauge> optional = new HashMap<>(0);

        Binding(MeterRegistry meters, CircuitBreaker breaker) {
            this.meters = meters;
            this.breaker = breaker;
        }

        void register() {
            followSettings();
            for (CircuitState state : CircuitState.values()) {
                String tag = state.name().toLowerCase(Locale.ROOT);
                gauge("state", "1 for the current state, else 0", seen -> seen.state() == state ? 1 : 0, "state", tag);
                gauge("keys", "Keyed breakers by state", seen -> (double) keysIn(state), "state", tag);
                counter("transitions", "State changes", seen -> seen.transitionsTo(state), "to", tag);
            }
            gauge("forced", "1 while held by hand", seen -> seen.forced() ? 1 : 0);
            gauge(
                    "observing",
                    "1 in observe mode",
                    seen -> followSettings().mode() == CircuitBreakerConfig.Mode.OBSERVE ? 1 : 0);
            calls("would_reject", CircuitBreakerSnapshot::wouldReject);
            calls("success", CircuitBreakerSnapshot::successes);
            calls("failure", CircuitBreakerSnapshot::failures);
            calls("ignored", CircuitBreakerSnapshot::ignored);
            calls("rejected", CircuitBreakerSnapshot::rejected);
            counter(
                    "keys.evicted",
                    "Keyed breakers dropped to stay within max-keys",
                    CircuitBreakerSnapshot::evictedKeys);
            counter("fallbacks", "Calls that a fallback answered", CircuitBreakerSnapshot::fallbacks);
        }

        /**
         * Keeps the gauges of a limit or a rate only while the settings have one, and returns the settings. Nothing announces a
         * {@code reconfigure} in code, so the gauge that reads the settings at each scrape comes through here.
         */
        synchronized CircuitBreakerConfig followSettings() {
            CircuitBreakerConfig config = breaker.getConfig();
            boolean limited = config.isAdaptive() || config.maxConcurrentCalls().isPresent();
            keep(limited, "limit", "Calls that may be in flight", CircuitBreakerSnapshot::limit);
            keep(limited, "running", "Calls in flight under a limit", CircuitBreakerSnapshot::running);
            keep(
                    config.failureRateThreshold().isPresent(),
                    "failure.rate",
                    "Percentage of the window that has failed",
                    CircuitBreakerSnapshot::failureRate);
            return config;
        }

        private void keep(
                boolean applies,
                String name,
                String description,
                Function<CircuitBreakerSnapshot, Optional<? extends Number>> value) {
            if (applies) {
                optional.computeIfAbsent(
                        name,
                        unused -> gauge(
                                name,
                                description,
                                seen -> value.apply(seen)
                                        .map(Number::doubleValue)
                                        .orElse(Double.NaN)));
            } else if (optional.containsKey(name)) {
                meters.remove(optional.remove(name));
            }
        }

        private long keysIn(CircuitState state) {
            return breakers.getKeySnapshots(breaker.getName()).values().stream()
                    .filter(keyed -> keyed.state() == state)
                    .count();
        }

        private void calls(String outcome, ToLongFunction<CircuitBreakerSnapshot> count) {
            counter("calls", "Calls by outcome", count, "outcome", outcome);
        }

        private void counter(
                String name, String description, ToLongFunction<CircuitBreakerSnapshot> count, String... tags) {
            FunctionCounter.builder("circuit.breaker." + name, breaker, it -> (double) count.applyAsLong(it.snapshot()))
                    .description(description)
                    .tag("name", breaker.getName())
                    .tags(tags)
                    .register(meters);
        }

        private Gauge gauge(
                String name, String description, ToDoubleFunction<CircuitBreakerSnapshot> value, String... tags) {
            return Gauge.builder("circuit.breaker." + name, breaker, it -> value.applyAsDouble(it.snapshot()))
                    .description(description)
                    .tag("name", breaker.getName())
                    .tags(tags)
                    .register(meters);
        }
    }
}
