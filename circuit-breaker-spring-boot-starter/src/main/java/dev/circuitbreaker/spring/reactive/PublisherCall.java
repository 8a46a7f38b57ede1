package dev.circuitbreaker.spring.reactive;

import dev.circuitbreaker.core.CallHandler;
import dev.circuitbreaker.core.CallHandler.Cause;
import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.Integration;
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
public final class PublisherCall<C, T> {
    /** Where Micrometer keeps the current observation in Reactor's context. */
    public static final String OBSERVATION = "micrometer.observation";

    /** Where Reactor's context has the {@code BooleanSupplier} of {@link Integration#exempt}, if any. */
    public static final String EXEMPTION = "circuit-breaker.exemption";

    final CircuitBreaker breaker;
    final CallHandler<C, Publisher<T>> handler;
    final C context;
    final boolean single;
    private final CircuitBreaker.Call<? extends Publisher<T>, ?> operation;

    private PublisherCall(
            CircuitBreaker breaker,
            CircuitBreaker.Call<? extends Publisher<T>, ?> operation,
            CallHandler<C, Publisher<T>> handler,
            C context,
            boolean single) {
        this.breaker = breaker;
        this.operation = operation;
        this.handler = handler;
        this.context = context;
        this.single = single;
    }

    /** Protects a call with at most one value, which is judged. An empty one is a success. */
    public static <C, T> Mono<T> mono(
            CircuitBreaker breaker,
            CircuitBreaker.Call<? extends Publisher<T>, ?> operation,
            CallHandler<C, Publisher<T>> handler,
            C context) {
        var call = new PublisherCall<>(breaker, operation, handler, context, true);
        return new Mono<>() {
            @Override
            public void subscribe(CoreSubscriber<? super T> subscriber) {
                call.subscribe(subscriber);
            }
        };
    }

    /** Protects a stream. One that is cancelled after an item, as by {@code take}, did its job. */
    public static <C, T> Flux<T> flux(
            CircuitBreaker breaker,
            CircuitBreaker.Call<? extends Publisher<T>, ?> operation,
            CallHandler<C, Publisher<T>> handler,
            C context) {
        var call = new PublisherCall<>(breaker, operation, handler, context, false);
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
    Flux<T> fallBack(Throwable thrown, Cause cause) {
        return Flux.deferContextual(subscriber -> {
            Object trace = subscriber.getOrDefault(OBSERVATION, null);
            return Integration.inTrace(breaker, trace, () -> fallBack(thrown, cause, trace));
        });
    }

    private Publisher<T> fallBack(Throwable thrown, Cause cause, @Nullable Object trace) {
        var fallback = Integration.fallbackFor(handler, context, thrown, cause);
        Integration.traceAndLog(breaker, trace, thrown, cause, fallback != null);
        if (fallback == null) {
            return Mono.error(thrown);
        }
        AtomicBoolean counted = new AtomicBoolean();
        return Flux.from(start(fallback)).doOnEach(signal -> {
            Throwable fresh = signal.getThrowable();
            if (fresh == null && !counted.getAndSet(true)) {
                breaker.recordFallback();
            } else if (fresh != null) {
                Integration.attach(fresh, thrown);
            }
        });
    }

    /** Reactor's own {@code defer} lets fatal errors escape, which would leave the permit unreported. */
    private CorePublisher<T> start(CircuitBreaker.Call<? extends Publisher<T>, ?> source) {
        try {
            return single ? Mono.from(source.call()) : Flux.from(source.call());
        } catch (Throwable thrown) {
            return Mono.error(thrown);
        }
    }
}
