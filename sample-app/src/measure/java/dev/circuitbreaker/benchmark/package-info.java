/** Speed, memory and start-up, beside peers and the floor. See {@code docs/benchmarks.md}. */
@NullMarked
package dev.circuitbreaker.benchmark;

import org.jspecify.annotations.NullMarked;
