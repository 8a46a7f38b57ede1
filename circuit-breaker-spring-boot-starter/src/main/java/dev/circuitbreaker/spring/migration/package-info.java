/** Internal. Writes Resilience4j's settings as ours, for the warning at start-up. Nothing here is applied. */
@NullMarked
package dev.circuitbreaker.spring.migration;

import org.jspecify.annotations.NullMarked;
