package dev.circuitbreaker.spring.test;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;

/**
 * Puts circuit breakers into a test, whether of a slice such as {@code @WebMvcTest} or of the whole application.
 *
 * <p>It brings in the starter, and a {@link dev.circuitbreaker.core.ManualTicker} bean that is every breaker's clock.
 * Each test method, in {@code @Nested} classes too, gets breakers as new: no state, hold, key, count or learned traffic
 * is left. So tests that share a context must not run in parallel.
 */
@Target(ElementType.TYPE)
@Retention(RetentionPolicy.RUNTIME)
@Documented
@Inherited
@ImportAutoConfiguration
public @interface AutoConfigureCircuitBreakers {}
