/** Internal. Spring Cloud's circuit breaker API on these breakers, for OpenFeign and Gateway. */
@NullMarked
package dev.circuitbreaker.spring.cloud;

import org.jspecify.annotations.NullMarked;
