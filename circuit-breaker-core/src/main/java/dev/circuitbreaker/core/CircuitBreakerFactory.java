package dev.circuitbreaker.core;

import static java.util.Objects.requireNonNull;

import dev.circuitbreaker.core.engine.Classification;
import dev.circuitbreaker.core.engine.Clock;
import dev.circuitbreaker.core.engine.Scheduler;
import dev.circuitbreaker.core.engine.Service;
import dev.circuitbreaker.core.util.Checks;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Creates circuit breakers, each with the settings for its name.
 *
 * <pre>{@code
 * CircuitBreakerFactory factory = CircuitBreakerFactory.builder()
 *         .defaults(CircuitBreakerConfig.lenient())
 *         .service("payment-gateway", CircuitBreakerConfig.aggressive())
 *         .build();
 * CircuitBreaker breaker = factory.create("payment-gateway");
 * }</pre>
 *
 * <p>A factory is immutable. To share breakers by name, use a {@link CircuitBreakerRegistry}.
 */
public final class CircuitBreakerFactory {
    private final Function<String, CircuitBreakerConfig> defaults;
    private final Map<String, CircuitBreakerConfig> services;
    private final @Nullable Ticker ticker;
    private final OutcomeClassifier classifier;
    private final List<CircuitBreakerListener> listeners;

    private CircuitBreakerFactory(Builder builder) {
        defaults = builder.defaults;
        services = Map.copyOf(builder.services);
        ticker = builder.ticker;
        classifier = builder.classifier;

        listeners = List.copyOf(builder.listeners);
    }

    /** {@return a builder that starts with the default settings and the system's clock} */
    public static Builder builder() {
        return new Builder();
    }

    /**
     * Creates a breaker with the settings for a name.
     *
     * @param name 1 to 200 characters, with no slash, backslash, semicolon or control character
     * @return a new breaker on every call
     * @throws IllegalArgumentException if the name is invalid
     */
    public CircuitBreaker create(String name) {
        CircuitBreakerConfig own = services.get(Checks.name(name));
        Clock clock = ticker instanceof ManualTicker manual
                ? new Clock(manual.scheduler, null)
                : new Clock(Scheduler.system(), ticker);
        return (CircuitBreaker) Service.create(
                name,
                () -> own != null ? own : defaults.apply(name),
                clock,
                classifier,
                listeners,
                CircuitBreaker::new);
    }

    /** A builder of {@link CircuitBreakerFactory}. */
    public static final class Builder {
        private final Map<String, CircuitBreakerConfig> services = new HashMap<>();
        private final List<CircuitBreakerListener> listeners = new ArrayList<>();
        private Function<String, CircuitBreakerConfig> defaults = name -> CircuitBreakerConfig.defaults();
        private @Nullable Ticker ticker;
        private OutcomeClassifier classifier = Classification.PLAIN;

        private Builder() {}

        /**
         * Sets the default settings.
         *
         * @param config the settings for names that {@link #service} does not cover
         * @return this builder
         */
        public Builder defaults(CircuitBreakerConfig config) {
            requireNonNull(config, "config");
            return defaultsBy(name -> config);
        }

        /**
         * Sets a function that supplies the default settings, in place of {@link #defaults}.
         *
         * @param lookup called with the name each time a breaker needs default settings
         * @return this builder
         */
        public Builder defaultsBy(Function<String, CircuitBreakerConfig> lookup) {
            defaults = requireNonNull(lookup, "lookup");
            return this;
        }

        /**
         * Sets the settings for one name.
         *
         * @param name the breaker's name
         * @param config the complete settings, which are not merged with the defaults
         * @return this builder
         * @throws IllegalArgumentException if the name is invalid
         */
        public Builder service(String name, CircuitBreakerConfig config) {
            services.put(Checks.name(name), requireNonNull(config, "config"));
            return this;
        }

        /**
         * Sets the source of elapsed time.
         *
         * @param ticker the time source; the default is {@link System#nanoTime()}
         * @return this builder
         */
        public Builder ticker(Ticker ticker) {
            this.ticker = requireNonNull(ticker, "ticker");
            return this;
        }

        /**
         * Sets how results and exceptions count when the settings do not decide.
         *
         * @param classifier the classifier for all of this factory's breakers
         * @return this builder
         */
        public Builder classifier(OutcomeClassifier classifier) {
            this.classifier = requireNonNull(classifier, "classifier");
            return this;
        }

        /**
         * Adds a listener for state changes. Listeners are called in the order they were added.
         *
         * @param listener the listener for all of this factory's breakers
         * @return this builder
         */
        public Builder listener(CircuitBreakerListener listener) {
            listeners.add(requireNonNull(listener, "listener"));
            return this;
        }

        /** {@return the factory} */
        public CircuitBreakerFactory build() {
            return new CircuitBreakerFactory(this);
        }
    }
}
