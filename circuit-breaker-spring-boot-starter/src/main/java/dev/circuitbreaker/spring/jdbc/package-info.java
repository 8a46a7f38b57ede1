/** Sends a data source's connections through a breaker. */
@NullMarked
package dev.circuitbreaker.spring.jdbc;

import org.jspecify.annotations.NullMarked;
