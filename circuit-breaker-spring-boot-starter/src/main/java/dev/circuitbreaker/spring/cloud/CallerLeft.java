package dev.circuitbreaker.spring.cloud;

import static java.util.Objects.requireNonNull;

/** Tells the breaker that a route failed because its caller's upload broke off. Nobody else sees this wrapper. */
final class CallerLeft extends RuntimeException {
    private static final long serialVersionUID = 1;

    CallerLeft(Throwable thrown) {
        super(null, thrown, false, false);
    }

    static Throwable unwrap(Throwable thrown) {
        return thrown instanceof CallerLeft ? requireNonNull(thrown.getCause()) : thrown;
    }
}
