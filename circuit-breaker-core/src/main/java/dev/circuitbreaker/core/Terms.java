package dev.circuitbreaker.core;

import org.jspecify.annotations.Nullable;

/**
 * What the operator has said about a name: its settings and the latest order. Each breaker of the name compares its own
 * copy with the name's by identity when it is next used, so one write reaches every key at once.
 */
final class Terms {
    final CircuitBreakerConfig config;
    final @Nullable Order order;

    Terms(CircuitBreakerConfig config, @Nullable Order order) {
        this.config = config;
        this.order = order;
    }
}
