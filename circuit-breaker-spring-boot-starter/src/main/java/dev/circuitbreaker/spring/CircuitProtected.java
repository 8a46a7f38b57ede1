package dev.circuitbreaker.spring;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.core.annotation.AliasFor;

/**
 * Sends calls to a bean's method through a circuit breaker.
 *
 * <pre>
 * &#64;CircuitProtected(name = "payment-gateway", fallbackMethod = "defer")
 * public Receipt charge(Order order) { ... }
 *
 * private Receipt defer(Order order) { ... }                // refusals
 * private Receipt defer(Order order, IOException e) { ... } // calls that threw an IOException
 * </pre>
 *
 * <p>It goes on a method, a class, an interface or another annotation, and the nearest one wins. On a type it covers
 * the public instance methods, except {@code Object}'s and the fallbacks. As with all Spring proxies, a call through
 * {@code this} is not protected. Thresholds go in {@code application.yml}, under {@code circuit-breaker.services}.
 */
@Target({ElementType.METHOD, ElementType.TYPE})
@Retention(RetentionPolicy.RUNTIME)
@Documented
public @interface CircuitProtected {
    /** The same as {@link #name}. */
    @AliasFor("name")
    String value() default "";

    /**
     * The breaker's name; methods with one name share one breaker. It may hold <code>${...}</code>, and defaults to
     * the simple name of the type that carries the annotation or declares the method.
     */
    @AliasFor("value")
    String name() default "";

    /**
     * A SpEL expression over the parameters, such as {@code #tenant} or {@code #order.region}. Each value gets a
     * breaker of its own, with the name's settings; null means the name's own breaker.
     */
    String key() default "";

    /**
     * The name of the methods that answer in this one's place. Each takes all of its parameters or none, then
     * optionally an exception, and may be private or inherited.
     *
     * <ul>
     *   <li>With no exception, or a {@code CircuitBreakerException}, it answers this breaker's refusals.
     *   <li>With {@code Throwable}, {@code Exception} or {@code RuntimeException} it answers any breaker's refusals
     *       and exceptions of that type that counted as failures.
     *   <li>With a narrower type it answers every exception of that type, however it counted.
     * </ul>
     */
    String fallbackMethod() default "";

    /** The name of the bean that holds the fallback methods, if it is not this one. */
    String fallbackBean() default "";
}
