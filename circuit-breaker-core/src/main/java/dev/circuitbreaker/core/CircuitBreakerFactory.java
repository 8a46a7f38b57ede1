package dev.circuitbreaker.core;

import static java.util.Objects.requireNonNull;

import dev.circuitbreaker.core.rules.Classification;
import dev.circuitbreaker.core.state.BreakerGroup;
import dev.circuitbreaker.core.state.StateMachine;
import dev.circuitbreaker.core.util.Checks;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** Makes breakers, each with the settings for its name. Immutable. To share breakers, use a {@link CircuitBreakerRegistry}. */
public final class CircuitBreakerFactory {
    private final Function<String, CircuitBreakerConfig> defaults;
    private final Map<String, CircuitBreakerConfig> services;
    private final Ticker ticker;
    private final OutcomeClassifier classifier;
    private final List<CircuitBreakerListener> listeners;

    private CircuitBreakerFactory(Builder builder) {
        defaults = builder.defaults;
        services = Map.copyOf(builder.services);
        ticker = builder.ticker;
        classifier = builder.classifier;
        listeners = List.copyOf(builder.listeners);
    }

    /** Returns a builder that starts with the default settings and the system's clock. */
    public static Builder builder() {
        return new Builder();
    }

    /** Returns a new breaker. */
    public CircuitBreaker create(String name) {
        CircuitBreakerConfig own = services.get(Checks.name(name));
        CircuitBreakerConfig config = own != null ? own : defaults.apply(name);
        return new CircuitBreaker(new StateMachine(new BreakerGroup(name, config, ticker, classifier, listeners)));
    }

    /** Collects what a factory gives its breakers. */
    public static final class Builder {
        private final Map<String, CircuitBreakerConfig> services = new HashMap<>();
        private final List<CircuitBreakerListener> listeners = new ArrayList<>();
        private Function<String, CircuitBreakerConfig> defaults = name -> CircuitBreakerConfig.defaults();
        private Ticker ticker = System::nanoTime;
        private OutcomeClassifier classifier = Classification.PLAIN;

        private Builder() {}

        /** Sets the settings of every name that {@link #service} does not cover. */
        public Builder defaults(CircuitBreakerConfig config) {
            requireNonNull(config, "config");
            return defaultsBy(name -> config);
        }

        /** Like {@link #defaults}, but looks the settings up by name each time a breaker is made. */
        public Builder defaultsBy(Function<String, CircuitBreakerConfig> lookup) {
            defaults = requireNonNull(lookup, "lookup");
            return this;
        }

        /** Sets the settings of one name. They replace the defaults whole. */
        public Builder service(String name, CircuitBreakerConfig config) {
            services.put(Checks.name(name), requireNonNull(config, "config"));
            return this;
        }

        /** Sets the source of elapsed time. */
        public Builder ticker(Ticker ticker) {
            this.ticker = requireNonNull(ticker, "ticker");
            return this;
        }

        /** Sets how outcomes count where the settings do not say. */
        public Builder classifier(OutcomeClassifier classifier) {
            this.classifier = requireNonNull(classifier, "classifier");
            return this;
        }

        /** Adds a listener. Listeners are called in the order they were added. */
        public Builder listener(CircuitBreakerListener listener) {
            listeners.add(requireNonNull(listener, "listener"));
            return this;
        }

        /** Returns the factory. */
        public CircuitBreakerFactory build() {
            return new CircuitBreakerFactory(this);
        }
    }
}
