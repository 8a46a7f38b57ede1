/** Shows calls in Micrometer's observations, and so in traces. */
@NullMarked
package dev.circuitbreaker.spring.tracing;

import org.jspecify.annotations.NullMarked;
