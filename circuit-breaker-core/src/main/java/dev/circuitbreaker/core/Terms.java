package dev.circuitbreaker.core;

import org.jspecify.annotations.Nullable;

/**
 * What the operator has said about a name: its settings and the latest order. Each breaker of the name checks whether its
 * own have been replaced when it is next used, so one write reaches every key at once.
 */
final class Terms {
    final CircuitBreakerConfig config;
    final @Nullable Order order;
    /** Raised just before the name gets new terms, so that nobody can have seen those while this is false. */
    volatile boolean replaced;

    /** Whether a call that returns can be anything but a success. */
    final boolean judgesResults;

    Terms(CircuitBreakerConfig config, @Nullable Order order, Classification classification) {
        this.config = config;
        this.order = order;
        this.judgesResults = classification.judgesResults(config);
    }
}
