/** Internal. Micrometer meters for each breaker. */
@NullMarked
package dev.circuitbreaker.spring.metrics;

import org.jspecify.annotations.NullMarked;
