package dev.circuitbreaker.core;

import org.jspecify.annotations.Nullable;

/**
 * What the operator has said about a name: its settings and the latest command. Each breaker of the name compares its
 * own copy with the name's by identity when it is next used, so one write reaches every key at once.
 */
final class Terms {
    final CircuitBreakerConfig config;
    final @Nullable Order order;

    Terms(CircuitBreakerConfig config, @Nullable Order order) {
        this.config = config;
        this.order = order;
    }

    /** One command. It has an identity: forcing twice is two orders. */
    static final class Order {
        final CircuitState state;

        Order(CircuitState state) {
            this.state = state;
        }

        /** Returns whether it binds a breaker that is made only now. */
        boolean isHolding() {
            return state == CircuitState.OPEN;
        }

        Phase phaseFor(StateMachine machine) {
            return state == CircuitState.OPEN ? new Held(machine, "forced open") : new Closed(machine, "forced closed");
        }
    }
}
