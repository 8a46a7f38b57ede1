/** A circuit breaker with no run-time dependency. Start with {@link dev.circuitbreaker.core.CircuitBreaker}. */
module dev.circuitbreaker.core {
    // Not transitive, or users would need it to compile.
    requires static org.jspecify;

    exports dev.circuitbreaker.core;
}
