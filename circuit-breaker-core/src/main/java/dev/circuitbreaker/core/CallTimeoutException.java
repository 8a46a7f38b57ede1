package dev.circuitbreaker.core;

import dev.circuitbreaker.core.util.Text;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Thrown for a call that took longer than its {@linkplain CircuitBreakerConfig.Builder#callTimeout call timeout}. The
 * call was made, so it may have had its effect.
 *
 * <p>For a blocking call, the cause is what the operation threw when it was interrupted, and shows where it was waiting.
 * This exception has no stack trace of its own.
 */
public final class CallTimeoutException extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final String serviceName;
    private final Duration timeout;

    /**
     * Creates one, for a test or for an integration that ends calls itself.
     *
     * @param serviceName the name of the breaker
     * @param timeout the time that the call was given
     * @param cause what the operation threw, or null
     */
    public CallTimeoutException(String serviceName, Duration timeout, @Nullable Throwable cause) {
        super("Circuit breaker '" + serviceName + "' ended a call after " + Text.exactly(timeout), cause, true, false);
        this.serviceName = serviceName;
        this.timeout = timeout;
    }

    /** {@return the name of the breaker that ended the call} */
    public String getServiceName() {
        return serviceName;
    }

    /** {@return the time that the call was given} */
    public Duration getTimeout() {
        return timeout;
    }
}
