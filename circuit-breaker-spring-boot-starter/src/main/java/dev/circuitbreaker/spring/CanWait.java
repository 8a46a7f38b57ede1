package dev.circuitbreaker.spring;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.springframework.aot.hint.annotation.Reflective;

/**
 * Marks work that would rather wait than be refused, such as a message listener or a batch.
 *
 * <pre>{@code
 * @KafkaListener(topics = "orders")
 * @CanWait(value = "4m", repeat = true)
 * public void on(Order order) { payments.charge(order); }
 * }</pre>
 *
 * <p>While the method runs, each protected call on its thread waits for a permit where it would have been refused, and gives
 * way to other calls. An interrupt, or the application's shutdown, ends the wait with an exception that no fallback answers.
 * On a type, it covers the public methods and the listeners. Where it could not wait, as on a method that returns a {@code
 * Mono}, it stops start-up.
 *
 * <p>In a transaction that began outside the method, a call waits in place. In the method's own, it waits only for a slot.
 */
@Documented
@Inherited
@Reflective
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.TYPE})
public @interface CanWait {
    /**
     * {@return how long a call waits before it is refused as usual} It is a duration such as {@code 4m}, and may use
     * {@code ${...}}. A bare number is seconds.
     */
    String value();

    /**
     * {@return whether the method is safe to run again once its transaction has rolled back} If so, and it throws a refusal or
     * a dependency's failure, it pauses, waits for that breaker and runs again, until {@link #value} has passed since its first
     * try. No fallback answers a failure or a refusal inside it. If it returns a future, its thread waits for that.
     *
     * <p>It never runs again inside a transaction that began outside it. There the exception goes to the transaction's owner.
     */
    boolean repeat() default false;
}
