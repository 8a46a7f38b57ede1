package dev.circuitbreaker.spring;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Repeatable;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.core.annotation.AliasFor;

/**
 * Protects a bean's method with a circuit breaker.
 *
 * <pre>
 * &#64;CircuitProtected(name = "payment-gateway", fallbackMethod = "defer")
 * public Receipt charge(Order order) { ... }
 *
 * private Receipt defer(Order order) { ... }                // refusals
 * private Receipt defer(Order order, IOException e) { ... } // calls that threw an IOException
 * </pre>
 *
 * <p>Put it on a method, a class, an interface or another annotation. The one nearest to the method applies. On a type,
 * it covers public instance methods, except fallbacks, the methods of {@code Object}, and callbacks such as
 * {@code @ExceptionHandler} methods. Repeat it to put one breaker inside another: the first is outermost.
 *
 * <p>As with any Spring proxy, a call through {@code this} is not protected. Set thresholds in {@code application.yml},
 * under {@code circuit-breaker.services}.
 */
@Target({ElementType.METHOD, ElementType.TYPE})
@Retention(RetentionPolicy.RUNTIME)
@Documented
@Repeatable(CircuitProtected.List.class)
public @interface CircuitProtected {
    /** {@return the breaker's name} This is an alias for {@link #name}. */
    @AliasFor("name")
    String value() default "";

    /**
     * {@return the breaker's name} Methods with the same breaker name share a breaker. The name may contain
     * <code>${...}</code> placeholders. It defaults to the simple name of the type that carries the annotation or
     * declares the method.
     */
    @AliasFor("value")
    String name() default "";

    /**
     * {@return a SpEL expression that selects a keyed breaker} It can use the method's parameters, as in
     * {@code #tenant} or {@code #order.region}. Each value gets its own breaker, with the name's settings. A null value
     * selects the name's own breaker.
     */
    String key() default "";

    /**
     * {@return the name of the fallback method} A fallback may be overloaded, private or inherited. It takes all of the
     * protected method's parameters or none, optionally followed by an exception. That last parameter decides what it
     * handles:
     *
     * <ul>
     * <li>No exception, or {@code CircuitBreakerException}: this breaker's refusals.
     * <li>{@code Throwable}, {@code Exception} or {@code RuntimeException}: any breaker's refusals, and exceptions of
     *     that type that count as failures.
     * <li>A narrower type: every exception of that type, whether or not it counts as a failure.
     * </ul>
     *
     * <p>A fallback that has this annotation itself runs protected, with its own fallback.
     */
    String fallbackMethod() default "";

    /** {@return the name of the bean that has the fallback methods} The default is the protected bean itself. */
    String fallbackBean() default "";

    /**
     * {@return whether the method is safe to run again} If so, a failure is retried, up to {@code max-attempts} tries within the
     * {@code call-timeout}. Each try has its own {@code @Transactional}, and a stream is not retried after its first item.
     *
     * <p>Blocking tries stay on the caller's thread. A future's or a publisher's later tries start on another. A future's have only
     * the thread-local values that Micrometer's context propagation carries, and a publisher's have Reactor's context.
     */
    boolean idempotent() default false;

    /** Holds repeated annotations. The compiler writes it for you. */
    @Target({ElementType.METHOD, ElementType.TYPE})
    @Retention(RetentionPolicy.RUNTIME)
    @Documented
    @interface List {
        /** {@return the annotations, outermost first} */
        CircuitProtected[] value();
    }
}
