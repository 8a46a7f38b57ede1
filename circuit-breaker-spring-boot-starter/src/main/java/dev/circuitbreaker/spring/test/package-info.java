/** The test kit: {@link dev.circuitbreaker.spring.test.AutoConfigureCircuitBreakers}. It needs {@code spring-test}. */
@NullMarked
package dev.circuitbreaker.spring.test;

import org.jspecify.annotations.NullMarked;
