/** Decides when a breaker opens, limits and closes. Nothing here takes a lock or reads a clock. */
@NullMarked
package dev.circuitbreaker.core.rules;

import org.jspecify.annotations.NullMarked;
