package dev.circuitbreaker.core;

import dev.circuitbreaker.core.util.Text;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Thrown in place of a call that a breaker refused. It means only that the breaker it names made no call.
 *
 * <p>Refusing is the hot path in an outage, so this exception has no stack trace and builds its message only when asked.
 */
public final class CircuitBreakerException extends RuntimeException {
    private static final long serialVersionUID = 1;

    /** Why a breaker refused a call. */
    public enum Kind {
        /** It has opened, and is waiting before it probes. */
        OPEN,
        /** Somebody has forced or held it open. */
        FORCED,
        /** It is half-open, and every probe slot is taken. */
        PROBING,
        /** As many calls are in flight as its limit allows. */
        LIMIT
    }

    private final String serviceName;
    private final @Nullable String key;
    private final Kind kind;

    private final CircuitState state;
    private final long waitNanos;

    /** The work is to be tried again, so nothing may answer in its place. Set before it is thrown. */
    boolean skipsFallbacks;

    /**
     * Creates the refusal of an open breaker, for a test of a fallback or an exception handler.
     *
     * @param name the name of the breaker
     */
    public CircuitBreakerException(String name) {
        this(Objects.requireNonNull(name, "name"), null, Kind.OPEN, CircuitState.OPEN, 0);
    }

    CircuitBreakerException(String serviceName, @Nullable String key, Kind kind, CircuitState state, long waitNanos) {
        super(null, null, true, false);
        this.serviceName = serviceName;
        this.key = key;
        this.kind = kind;
        this.state = state;
        this.waitNanos = waitNanos;
    }

    CircuitBreakerException skippingFallbacks() {
        skipsFallbacks = true;
        return this;
    }

    /** {@return the name of the breaker that refused} */
    public String getServiceName() {
        return serviceName;
    }

    /** {@return the key of the breaker that refused, such as a tenant or host; empty for the name's own breaker} */
    public Optional<String> getKey() {
        return Optional.ofNullable(key);
    }

    /** {@return why it refused} */
    public Kind getKind() {
        return kind;
    }

    /** {@return the breaker's state when it refused} */
    public CircuitState getState() {
        return state;
    }

    /** {@return the time from the refusal to the next probe; empty where that is not known} */
    public Optional<Duration> getRetryAfter() {
        return waitNanos > 0 ? Optional.of(Duration.ofNanos(waitNanos)) : Optional.empty();
    }

    @Override
    public String getMessage() {
        return "Circuit breaker '" + serviceName + "'" + (key == null ? "" : " key '" + Text.escaped(key) + "'")
                + " is "
                + (kind == Kind.LIMIT ? "at its limit of concurrent calls" : state) + " and made no call"
                + getRetryAfter()
                        .map(wait -> "; next probe in " + Text.roughly(wait))
                        .orElse("");
    }
}
