/** Runs the methods that can wait as background work. */
@NullMarked
package dev.circuitbreaker.spring.waiting;

import org.jspecify.annotations.NullMarked;
