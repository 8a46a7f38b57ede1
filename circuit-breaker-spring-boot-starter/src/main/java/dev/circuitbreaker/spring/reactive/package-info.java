/** Internal. Protects publishers, for the annotation, {@code WebClient} and Spring Cloud alike. */
@NullMarked
package dev.circuitbreaker.spring.reactive;

import org.jspecify.annotations.NullMarked;
