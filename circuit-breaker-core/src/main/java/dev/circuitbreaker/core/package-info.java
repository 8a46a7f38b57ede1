/**
 * A circuit breaker with no dependencies. Start at {@link dev.circuitbreaker.core.CircuitBreaker} for one breaker, or
 * at {@link dev.circuitbreaker.core.CircuitBreakerRegistry} for many.
 */
@NullMarked
package dev.circuitbreaker.core;

import org.jspecify.annotations.NullMarked;
