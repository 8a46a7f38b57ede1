package dev.circuitbreaker.spring.tracing;

import dev.circuitbreaker.core.CallHandler;
import dev.circuitbreaker.core.CallHandler.Cause;
import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.Ending;
import dev.circuitbreaker.core.Outcome;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** Internal. One call as an observation of its own. It stands in for the call's handler, to hear how the call counts. */
public final class ObservedCall<C, R extends @Nullable Object> implements CallHandler<C, R> {
    private final Observation observation;
    private final CallHandler<C, R> handler;
    private final AtomicBoolean stopped = new AtomicBoolean();
    private volatile @Nullable String outcome;

    /** Starts it. With no {@code parent}, it belongs to the thread's current observation. */
    public ObservedCall(
            ObservationRegistry registry, String name, @Nullable Observation parent, CallHandler<C, R> handler) {
        this.handler = handler;
        observation = Observation.createNotStarted("circuit.breaker.duration", registry)
                .contextualName("circuit-breaker " + name)
                .lowCardinalityKeyValue("name", name);
        if (parent != null) {
            observation.parentObservation(parent);
        }
        observation.start();
    }

    /** Returns the observation, for Reactor's context. */
    public Observation observation() {
        return observation;
    }

    /** Runs code with this as the current observation. */
    public <T extends @Nullable Object, X extends Throwable> T inScope(CircuitBreaker.Call<T, X> code) throws X {
        try (Observation.Scope scope = observation.openScope()) {
            return code.call();
        }
    }

    /** Ends it, once. {@code otherwise} is the outcome of a call that was neither judged nor without a result. */
    public void stop(@Nullable Throwable thrown, Outcome otherwise) {
        if (stopped.compareAndSet(false, true)) {
            if (thrown != null) {
                observation.error(thrown);
            }
            observation
                    .lowCardinalityKeyValue("outcome", Objects.requireNonNullElse(outcome, otherwise.toString()))
                    .stop();
        }
    }

    @Override
    public CircuitBreaker.@Nullable Call<? extends R, ?> fallbackFor(C context, Throwable thrown, Cause cause) {
        outcome = TraceMarks.outcome(cause);
        return handler.fallbackFor(context, thrown, cause);
    }

    @Override
    public @Nullable Ending endingOf(C context, @Nullable Object value) {
        return handler.endingOf(context, value);
    }

    @Override
    public Ending endingOfThrown(C context, Throwable thrown) {
        return handler.endingOfThrown(context, thrown);
    }

    @Override
    public void judged(C context, Outcome judged) {
        outcome = judged.toString();
    }
}
