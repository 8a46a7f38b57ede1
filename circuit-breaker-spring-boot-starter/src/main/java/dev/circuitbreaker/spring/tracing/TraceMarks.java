package dev.circuitbreaker.spring.tracing;

import dev.circuitbreaker.core.CircuitBreakerException;
import dev.circuitbreaker.core.engine.Cause;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Internal. Marks the current observation with a refusal, a timeout or a fallback. */
public final class TraceMarks {
    /** Micrometer keeps one current observation for a thread, whichever registry is asked. */
    private final ObservationRegistry anyRegistry = ObservationRegistry.create();

    public @Nullable Object currentTrace() {
        return anyRegistry.getCurrentObservation();
    }

    public <T extends @Nullable Object> T inTrace(Object trace, Supplier<T> code) {
        return trace instanceof Observation observation && trace != currentTrace()
                ? inScope(observation, code)
                : code.get();
    }

    /** {@code Observation.scoped} would mark the trace with what the code throws. */
    private static <T extends @Nullable Object> T inScope(Observation observation, Supplier<T> code) {
        try (Observation.Scope scope = observation.openScope()) {
            return code.get();
        }
    }

    /** An event's name becomes a counter's, so only its text, which a span shows, has the details. */
    public void mark(Object trace, String name, Throwable thrown, Cause cause, boolean fallback) {
        if (!(trace instanceof Observation observation) || observation.isNoop()) {
            return;
        }
        String why = thrown instanceof CircuitBreakerException refusal
                ? refusal.getKind().name()
                : thrown.getClass().getName();
        String event = "circuit.breaker."
                + switch (cause) {
                    case REFUSED -> "rejected";
                    case TIMED_OUT -> "timeout";
                    default -> "fallback";
                };
        observation
                .highCardinalityKeyValue("circuit.breaker.name", name)
                .highCardinalityKeyValue("circuit.breaker.outcome", outcome(cause))
                .highCardinalityKeyValue("circuit.breaker.fallback", String.valueOf(fallback))
                .highCardinalityKeyValue("circuit.breaker.cause", why)
                .event(Observation.Event.of(event, event + " " + name + ": " + why));
    }

    /** Shows a retry, and how many there have been. */
    public void markRetry(Object trace, String name, int retries) {
        if (trace instanceof Observation observation && !observation.isNoop()) {
            observation
                    .highCardinalityKeyValue("circuit.breaker.retries", String.valueOf(retries))
                    .event(Observation.Event.of("circuit.breaker.retry", "circuit.breaker.retry " + name));
        }
    }

    /** Returns the tag under which the calls counter has it. */
    static String outcome(Cause cause) {
        return switch (cause) {
            case REFUSED -> "rejected";
            case TIMED_OUT, FAILED -> "failure";
            case REFUSED_INSIDE, IGNORED -> "ignored";
            case ANSWERED -> "success";
        };
    }
}
