package dev.circuitbreaker.spring.tracing;

import dev.circuitbreaker.core.Outcome;
import dev.circuitbreaker.core.engine.Body;
import dev.circuitbreaker.core.engine.Cause;
import dev.circuitbreaker.core.engine.Ending;
import dev.circuitbreaker.core.engine.Gate;
import dev.circuitbreaker.core.engine.Operation;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import java.lang.reflect.Method;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Internal. One call as an observation of its own. It stands in for the call's operation, to hear how the call counts. */
public final class ObservedCall<R extends @Nullable Object> implements Operation<R> {
    private final Observation observation;
    private final Operation<R> operation;
    private final AtomicBoolean stopped = new AtomicBoolean();
    private volatile @Nullable String outcome;

    /** Starts it. With no {@code parent}, it belongs to the thread's current observation. */
    public ObservedCall(ObservationRegistry registry, Gate gate, @Nullable Observation parent, Operation<R> operation) {
        this.operation = operation;
        String name = gate.service().name();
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
    public <T extends @Nullable Object> T inScope(Supplier<T> code) {
        try (Observation.Scope scope = observation.openScope()) {
            return code.get();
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
    public void failed(Cause cause) {
        outcome = TraceMarks.outcome(cause);
    }

    @Override
    public @Nullable Body<? extends R> fallbackFor(Throwable thrown, Cause cause) {
        return operation.fallbackFor(thrown, cause);
    }

    @Override
    public Ending endingOf(@Nullable Object value) {
        return operation.endingOf(value);
    }

    @Override
    public Ending endingOfThrown(Throwable thrown) {
        return operation.endingOfThrown(thrown);
    }

    @Override
    public void judged(Outcome judged) {
        outcome = judged.toString();
    }

    @Override
    public R call() throws Throwable {
        return operation.call();
    }

    @Override
    public boolean isIdempotent() {
        return operation.isIdempotent();
    }

    @Override
    public boolean calls(Method method) {
        return operation.calls(method);
    }
}
