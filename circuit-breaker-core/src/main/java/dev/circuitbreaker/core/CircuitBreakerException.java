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
    private final @Nullable Duration retryAfter;

    /**
     * Creates the refusal of an open breaker, for a test of a fallback or an exception handler.
     *
     * @param name the name of the breaker
     */
    public CircuitBreakerException(String name) {
        this(name, null, Kind.OPEN, CircuitState.OPEN, null);
    }

    /**
     * Creates any refusal, for a test or for an integration that refuses calls itself.
     *
     * @param name the name of the breaker
     * @param key its key, or null
     * @param kind why it refused
     * @param state its state
     * @param retryAfter the time to the next probe, or null if that is not known
     */
    public CircuitBreakerException(
            String name, @Nullable String key, Kind kind, CircuitState state, @Nullable Duration retryAfter) {
        super(null, null, true, false);
        this.serviceName = Objects.requireNonNull(name, "name");
        this.key = key;
        this.kind = Objects.requireNonNull(kind, "kind");
        this.state = Objects.requireNonNull(state, "state");
        this.retryAfter = retryAfter;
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
        return Optional.ofNullable(retryAfter);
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
