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
 * way to other calls. No call waits while its thread holds a transaction. An interrupt, or the application's shutdown, ends
 * the wait with an exception that no fallback answers. On a type, it covers the public methods.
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
     * {@return whether the method is safe to run again} If so, and it ends in an exception that a breaker counted as a
     * failure, it waits for its next permit and runs again, until {@link #value} has passed since its first try. It also
     * waits outside its transaction for a call that was refused inside it.
     */
    boolean repeat() default false;
}
