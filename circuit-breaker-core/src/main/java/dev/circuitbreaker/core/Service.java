package dev.circuitbreaker.core;

import static java.util.Objects.requireNonNull;

import java.util.List;

/** What belongs to a name and outlives its phases. */
final class Service {
    final String name;
    final CircuitBreakerConfig config;
    final Ticker ticker;
    final Classification classification;
    final Announcer announcer;
    final Totals totals = new Totals();

    Service(
            String name,
            CircuitBreakerConfig config,
            Ticker ticker,
            OutcomeClassifier classifier,
            List<CircuitBreakerListener> listeners) {
        this.name = Checks.name(name);
        this.config = requireNonNull(config, "config");
        this.ticker = requireNonNull(ticker, "ticker");
        this.classification = new Classification(name, classifier);
        this.announcer = new Announcer(listeners);
    }
}
