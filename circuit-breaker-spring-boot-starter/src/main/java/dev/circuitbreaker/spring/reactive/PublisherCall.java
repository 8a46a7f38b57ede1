package dev.circuitbreaker.spring.reactive;

import dev.circuitbreaker.core.engine.Body;
import dev.circuitbreaker.core.engine.Call;
import dev.circuitbreaker.core.engine.CallerThread;
import dev.circuitbreaker.core.engine.Cause;
import dev.circuitbreaker.core.engine.Fallbacks;
import dev.circuitbreaker.core.engine.Gate;
import dev.circuitbreaker.core.engine.Operation;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.CorePublisher;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Internal. A call whose outcome is how a publisher ends. It is what all subscriptions share, and each of those is a
 * {@link SubscribedCall}.
 */
public final class PublisherCall<T> {
    /** Where Micrometer keeps the current observation in Reactor's context. */
    public static final String OBSERVATION = "micrometer.observation";

    /** Where Reactor's context has the {@code BooleanSupplier} of {@link CallerThread#exempt}, if any. */
    public static final String EXEMPTION = "circuit-breaker.exemption";

    final Gate gate;
    final Operation<Publisher<T>> operation;
    final boolean single;

    private PublisherCall(Gate gate, Operation<Publisher<T>> operation, boolean single) {
        this.gate = gate;
        this.operation = operation;
        this.single = single;
    }

    /** Protects a call with at most one value, which is judged. An empty one is a success. */
    public static <T> Mono<T> mono(Gate gate, Operation<Publisher<T>> operation) {
        var call = new PublisherCall<>(gate, operation, true);
        return new Mono<>() {
            @Override
            public void subscribe(CoreSubscriber<? super T> subscriber) {
                call.subscribe(subscriber);
            }
        };
    }

    /** Protects a stream. One that is cancelled after an item, as by {@code take}, did its job. */
    public static <T> Flux<T> flux(Gate gate, Operation<Publisher<T>> operation) {
        var call = new PublisherCall<>(gate, operation, false);
        return new Flux<>() {
            @Override
            public void subscribe(CoreSubscriber<? super T> subscriber) {
                call.subscribe(subscriber);
            }
        };
    }

    private void subscribe(CoreSubscriber<? super T> subscriber) {
        new SubscribedCall<>(this, subscriber).start();
    }

    CorePublisher<T> start() {
        return start(operation);
    }

    /** Returns what the subscriber gets in place of the call's result: a fallback's answer, or the error. */
    Flux<T> fallBack(Call call, Throwable thrown, Cause cause) {
        return Flux.deferContextual(subscriber -> {
            Object trace = subscriber.getOrDefault(OBSERVATION, null);
            return Fallbacks.inTrace(trace, () -> fallBack(call, thrown, cause, trace));
        });
    }

    private Publisher<T> fallBack(Call call, Throwable thrown, Cause cause, @Nullable Object trace) {
        var fallback = Fallbacks.choose(call, operation, thrown, cause, trace);
        if (fallback == null) {
            return Mono.error(thrown);
        }
        AtomicBoolean counted = new AtomicBoolean();
        return Flux.from(start(fallback)).doOnEach(signal -> {
            Throwable fresh = signal.getThrowable();
            if (fresh == null && !counted.getAndSet(true)) {
                Fallbacks.answered(gate, thrown, trace);
            } else if (fresh != null) {
                Fallbacks.failed(fresh, thrown);
            }
        });
    }

    /** Reactor's own {@code defer} lets fatal errors escape, which would leave the permit unreported. */
    private CorePublisher<T> start(Body<? extends Publisher<T>> source) {
        try {
            return single ? Mono.from(source.call()) : Flux.from(source.call());
        } catch (Throwable thrown) {
            return Mono.error(thrown);
        }
    }
}
