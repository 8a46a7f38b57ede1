/** Internal. Finds {@code @CircuitProtected} methods, plans each once, and sends their calls through a breaker. */
@NullMarked
package dev.circuitbreaker.spring.aop;

import org.jspecify.annotations.NullMarked;
