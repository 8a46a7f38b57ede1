package dev.circuitbreaker.spring.metrics;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.CircuitBreakerConfig.Mode;
import dev.circuitbreaker.core.CircuitBreakerRegistry;
import dev.circuitbreaker.core.CircuitBreakerSnapshot;
import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.core.engine.Gate;
import dev.circuitbreaker.core.engine.Service;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.function.Supplier;

/** Internal. Meters that read a breaker's own counts when they are scraped, and so add nothing to a call. */
public final class BreakerMeters implements MeterBinder {
    private static final String CALLS = "Calls by outcome";

    private final CircuitBreakerRegistry breakers;

    /** Covers the registry's breakers, present and future. */
    public BreakerMeters(CircuitBreakerRegistry breakers) {
        this.breakers = breakers;
    }

    @Override
    public void bindTo(MeterRegistry meters) {
        breakers.watch(breaker -> new Binding(meters, breaker).register());
    }

    /** The meters of one breaker. */
    private static final class Binding {
        private final MeterRegistry meters;
        private final CircuitBreaker breaker;

        private final Map<String, Meter> optional = new HashMap<>(0);

        Binding(MeterRegistry meters, CircuitBreaker breaker) {
            this.meters = meters;
            this.breaker = breaker;
        }

        void register() {
            service().onChange(this::keepThoseThatApply);
            keepThoseThatApply();
            for (CircuitState state : CircuitState.values()) {
                String tag = state.name().toLowerCase(Locale.ROOT).intern();
                gauge("state", "1 for the current state, else 0", () -> bit(breaker.getState() == state), "state", tag);
                gauge(
                        "keys",
                        "Keyed breakers by state",
                        () -> service().keys().byState().getOrDefault(state, 0),
                        "state",
                        tag);
                counter("transitions", "State changes", () -> seen().transitionsTo(state), "to", tag);
            }
            gauge("forced", "1 while held by hand", () -> bit(seen().forced()));
            gauge(
                    "observing",
                    "1 in observe mode",
                    () -> bit(breaker.getConfig().mode() == Mode.OBSERVE));
            gauge("waiting", "Calls that wait for a permit", () -> seen().waiting());
            counter("calls", CALLS, () -> seen().wouldReject(), "outcome", "would_reject");
            counter("calls", CALLS, () -> seen().successes(), "outcome", "success");
            counter("calls", CALLS, () -> seen().failures(), "outcome", "failure");
            counter("calls", CALLS, () -> seen().ignored(), "outcome", "ignored");
            counter("calls", CALLS, () -> seen().rejected(), "outcome", "rejected");
            counter("fallbacks", "Calls that a fallback answered", () -> seen().fallbacks());
            counter("retries", "Tries that followed a failed one", () -> seen().retries());
        }

        private synchronized void keepThoseThatApply() {
            CircuitBreakerConfig config = breaker.getConfig();
            boolean limited = config.isAdaptive() || config.maxConcurrentCalls().isPresent();
            boolean rated = config.failureRateThreshold().isPresent();
            gaugeIf(limited, "limit", "Calls that may be in flight", () -> seen().limit());
            gaugeIf(limited, "running", "Calls in flight under a limit", () -> seen().running());
            gaugeIf(
                    service().inFlight().isPresent(),
                    "in.flight",
                    "Calls running now, keys included",
                    () -> service().inFlight());
            gaugeIf(rated, "failure.rate", "Percentage of the window that has failed", () -> seen().failureRate());
            gaugeIf(
                    service().replicasLeftOut().isPresent(),
                    "replicas.left.out",
                    "Replicas that the load balancer does not choose",
                    () -> service().replicasLeftOut().map(List::size));
            keep(
                    !service().keys().isEmpty(),
                    "keys.evicted",
                    name -> counter(
                            name,
                            "Keyed breakers dropped to stay within max-keys",
                            () -> service().keys().evicted()));
        }

        private CircuitBreakerSnapshot seen() {
            return Gate.of(breaker).snapshot();
        }

        /** Looked up each time, since the test kit replaces it. */
        private Service service() {
            return Gate.of(breaker).service();
        }

        private void gaugeIf(
                boolean applies, String name, String description, Supplier<Optional<? extends Number>> value) {
            keep(applies, name, unused -> gauge(name, description, () -> orNaN(value.get())));
        }

        private void keep(boolean applies, String name, Function<String, Meter> register) {
            if (applies) {
                optional.computeIfAbsent(name, register);
            } else if (optional.containsKey(name)) {
                meters.remove(optional.remove(name));
            }
        }

        private Meter counter(String name, String description, LongSupplier count, String... tags) {
            return FunctionCounter.builder(fullName(name), breaker, unused -> (double) count.getAsLong())
                    .description(description)
                    .tag("name", breaker.getName())
                    .tags(tags)
                    .register(meters);
        }

        private Meter gauge(String name, String description, Supplier<Number> value, String... tags) {
            return Gauge.builder(fullName(name), value)
                    .description(description)
                    .tag("name", breaker.getName())
                    .tags(tags)
                    .register(meters);
        }

        /** Interned, like the tags, since every breaker's meters keep them. */
        private static String fullName(String name) {
            return ("circuit.breaker." + name).intern();
        }

        private static int bit(boolean set) {
            return set ? 1 : 0;
        }

        private static double orNaN(Optional<? extends Number> value) {
            return value.map(Number::doubleValue).orElse(Double.NaN);
        }
    }
}
