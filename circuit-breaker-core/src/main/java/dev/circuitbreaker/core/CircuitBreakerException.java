package dev.circuitbreaker.core;

import java.time.Duration;
import java.util.Optional;

/**
 * The breaker that this names made no call. Refusing is the hot path in an outage, so this exception has no stack trace
 * and builds its message only when asked.
 */
public final class CircuitBreakerException extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final String serviceName;
    private final CircuitState state;
    private final long waitNanos;

    CircuitBreakerException(String serviceName, Refusal refusal) {
        super(null, null, true, false);
        this.serviceName = serviceName;
        this.state = refusal.state();
        this.waitNanos = refusal.waitNanos();
    }

    /** Returns the name of the breaker that refused. */
    public String getServiceName() {
        return serviceName;
    }

    /** Returns its state at the time: open, or half-open with every probe slot taken. */
    public CircuitState getState() {
        return state;
    }

    /** Returns the time from the refusal to the next probe. Empty when it is forced open or already probing. */
    public Optional<Duration> getRetryAfter() {
        return new Refusal(state, waitNanos, false).retryAfter();
    }

    @Override
    public String getMessage() {
        return "Circuit breaker '" + serviceName + "' is " + state + " and made no call"
                + getRetryAfter()
                        .map(wait -> "; next probe in " + Text.roughly(wait))
                        .orElse("");
    }
}
