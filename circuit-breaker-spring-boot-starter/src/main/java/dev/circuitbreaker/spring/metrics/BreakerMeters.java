package dev.circuitbreaker.spring.metrics;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.CircuitBreakerRegistry;
import dev.circuitbreaker.core.CircuitBreakerSnapshot;
import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.core.Readings;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;

/** Internal. Meters that read a breaker's own counts when they are scraped, and so add nothing to a call. */
public final class BreakerMeters implements MeterBinder {
    private final CircuitBreakerRegistry breakers;

    /** Covers the registry's breakers, present and future. */
    public BreakerMeters(CircuitBreakerRegistry breakers) {
        this.breakers = breakers;
    }

    @Override
    public void bindTo(MeterRegistry meters) {
        breakers.watch(breaker -> new Binding(meters, breaker).register());
    }

    /** The meters of one breaker. They refer to this only weakly, and the breaker keeps it alive as its follower. */
    private static final class Binding {
        private final MeterRegistry meters;
        private final CircuitBreaker breaker;
        private final Readings readings;
        private final Map<String, Meter> optional = new HashMap<>(0);

        Binding(MeterRegistry meters, CircuitBreaker breaker) {
            this.meters = meters;
            this.breaker = breaker;
            this.readings = new Readings(breaker);
        }

        void register() {
            readings.onChange(this::keepThoseThatApply);
            keepThoseThatApply();
            for (CircuitState state : CircuitState.values()) {
                String tag = tag(state);
                gauge(
                        "state",
                        "1 for the current state, else 0",
                        seen -> breaker.getState() == state ? 1 : 0,
                        "state",
                        tag);
                gauge(
                        "keys",
                        "Keyed breakers by state",
                        seen -> seen.keysByState().getOrDefault(state, 0),
                        "state",
                        tag);
                counter(
                        "transitions",
                        "State changes",
                        seen -> (double) seen.snapshot().transitionsTo(state),
                        "to",
                        tag);
            }
            gauge("forced", "1 while held by hand", seen -> seen.snapshot().forced() ? 1 : 0);
            gauge(
                    "observing",
                    "1 in observe mode",
                    seen -> breaker.getConfig().mode() == CircuitBreakerConfig.Mode.OBSERVE ? 1 : 0);
            gauge(
                    "waiting",
                    "Calls that wait for a permit",
                    seen -> seen.snapshot().waiting());
            calls("would_reject", CircuitBreakerSnapshot::wouldReject);
            calls("success", CircuitBreakerSnapshot::successes);
            calls("failure", CircuitBreakerSnapshot::failures);
            calls("ignored", CircuitBreakerSnapshot::ignored);
            calls("rejected", CircuitBreakerSnapshot::rejected);
            counter("fallbacks", "Calls that a fallback answered", seen ->
                    (double) seen.snapshot().fallbacks());
        }

        private synchronized void keepThoseThatApply() {
            CircuitBreakerConfig config = breaker.getConfig();
            boolean limited = config.isAdaptive() || config.maxConcurrentCalls().isPresent();
            keep(
                    limited,
                    "limit",
                    name -> gauge(
                            name,
                            "Calls that may be in flight",
                            seen -> orNaN(seen.snapshot().limit())));
            keep(
                    limited,
                    "running",
                    name -> gauge(
                            name,
                            "Calls in flight under a limit",
                            seen -> orNaN(seen.snapshot().running())));
            keep(
                    readings.inFlight().isPresent(),
                    "in.flight",
                    name -> gauge(name, "Calls running now, keys included", seen -> orNaN(seen.inFlight())));
            keep(
                    config.failureRateThreshold().isPresent(),
                    "failure.rate",
                    name -> gauge(
                            name,
                            "Percentage of the window that has failed",
                            seen -> orNaN(seen.snapshot().failureRate())));
            keep(
                    readings.hasKeys(),
                    "keys.evicted",
                    name -> counter(name, "Keyed breakers dropped to stay within max-keys", Readings::evictedKeys));
        }

        private void keep(boolean applies, String name, Function<String, Meter> register) {
            if (applies) {
                optional.computeIfAbsent(name, register);
            } else if (optional.containsKey(name)) {
                meters.remove(optional.remove(name));
            }
        }

        private void calls(String outcome, ToDoubleFunction<CircuitBreakerSnapshot> total) {
            counter("calls", "Calls by outcome", seen -> total.applyAsDouble(seen.snapshot()), "outcome", outcome);
        }

        private Meter counter(String name, String description, ToDoubleFunction<Readings> count, String... tags) {
            return FunctionCounter.builder(fullName(name), readings, count)
                    .description(description)
                    .tag("name", breaker.getName())
                    .tags(tags)
                    .register(meters);
        }

        private Meter gauge(String name, String description, ToDoubleFunction<Readings> value, String... tags) {
            return Gauge.builder(fullName(name), readings, value)
                    .description(description)
                    .tag("name", breaker.getName())
                    .tags(tags)
                    .register(meters);
        }

        /** Interned, like the tags, since every breaker's meters keep them. */
        private static String fullName(String name) {
            return ("circuit.breaker." + name).intern();
        }

        private static String tag(CircuitState state) {
            return state.name().toLowerCase(Locale.ROOT).intern();
        }

        private static double orNaN(Optional<? extends Number> value) {
            return value.map(Number::doubleValue).orElse(Double.NaN);
        }
    }
}
