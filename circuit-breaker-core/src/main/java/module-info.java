/** A circuit breaker with no run-time dependency. Start with {@link dev.circuitbreaker.core.CircuitBreaker}. */
@SuppressWarnings("module") // The starter is built after core.
module dev.circuitbreaker.core {
    // Not transitive, or users would need it to compile.
    requires static org.jspecify;

    exports dev.circuitbreaker.core;
    exports dev.circuitbreaker.core.engine to
            dev.circuitbreaker.spring;
    exports dev.circuitbreaker.core.util to
            dev.circuitbreaker.spring;
}
