package dev.circuitbreaker.spring.reactive;

import dev.circuitbreaker.core.CallHandler;
import dev.circuitbreaker.core.CallHandler.Cause;
import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerException;
import dev.circuitbreaker.core.Permit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscription;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.util.context.Context;

/**
 * Internal. One subscription to a call whose outcome is how a publisher ends: acquire, call, report, fall back. Context,
 * demand and cancellation pass through.
 */
public final class PublisherCall<C, T> implements Publisher<T>, CoreSubscriber<T>, Subscription {
    /** Where Micrometer keeps the current observation in Reactor's context. */
    public static final String OBSERVATION = "micrometer.observation";

    /** A fallback may throw one shared exception for ever, and its list must not grow with it. */
    private static final int MAX_SUPPRESSED = 16;

    /** Where Reactor looks in a context before it logs an error that has no subscriber. Its constant is not public. */
    private static final String ON_ERROR_DROPPED = "reactor.onErrorDropped.local";

    private final Definition<C, T> call;
    private final Permit permit;
    private volatile boolean responded;
    private Cause cause = Cause.IGNORED;
    private volatile boolean timedOut;

    @SuppressWarnings("NullAway.Init") // Reactive Streams sets each before any signal that needs it.
    private CoreSubscriber<? super T> downstream;

    @SuppressWarnings("NullAway.Init")
    private Subscription upstream;

    private PublisherCall(Definition<C, T> call, Permit permit) {
        this.call = call;
        this.permit = permit;
    }

    /** Protects a call with at most one value, which is judged. An empty one is a success. */
    public static <C, T> Mono<T> mono(
            CircuitBreaker breaker,
            CircuitBreaker.Call<? extends Publisher<T>, ?> operation,
            CallHandler<C, Publisher<T>> handler,
            C context) {
        return Mono.fromDirect(Flux.defer(new Definition<>(breaker, operation, handler, context, true)));
    }

    /** Protects a stream. One that is cancelled after an item, as by {@code take}, did its job. */
    public static <C, T> Flux<T> flux(
            CircuitBreaker breaker,
            CircuitBreaker.Call<? extends Publisher<T>, ?> operation,
            CallHandler<C, Publisher<T>> handler,
            C context) {
        return Flux.defer(new Definition<>(breaker, operation, handler, context, false));
    }

    @Override
    public void subscribe(org.reactivestreams.Subscriber<? super T> subscriber) {
        downstream = reactor.core.publisher.Operators.toCoreSubscriber(subscriber);
        try {
            permit.call(() -> {
                source().subscribe(this);
                return this;
            });
        } catch (Throwable fatal) {
            permit.threw(fatal);
            throw fatal;
        }
    }

    /** With a timeout, the call races it to the first signal, and the loser is cancelled. */
    private Publisher<T> source() {
        if (call.breaker.getConfig().callTimeout().isEmpty()) {
            return call.start(call.operation);
        }
        Sinks.Empty<T> timeout = Sinks.empty();
        permit.onTimeout(late -> {
            timedOut = true;
            timeout.tryEmitError(late);
        });
        return Flux.firstWithSignal(
                timeout.asMono(),
                Flux.defer(() -> call.start(call.operation))
                        .contextWrite(Context.of(ON_ERROR_DROPPED, (Consumer<Throwable>) this::dropped)));
    }

    /** A source may fail after its timeout has been reported. In an outage, that would log an error for every call. */
    private void dropped(Throwable thrown) {
        if (!timedOut || responded) {
            reactor.core.publisher.Operators.onErrorDropped(thrown, currentContext());
        }
    }

    @Override
    public Context currentContext() {
        return downstream.currentContext();
    }

    @Override
    public void onSubscribe(Subscription subscription) {
        upstream = subscription;
        downstream.onSubscribe(this);
    }

    @Override
    public void onNext(T item) {
        if (call.single) {
            permit.returned(item, call.handler, call.context);
        } else if (!responded) {
            responded = true;
            permit.responded();
        }
        downstream.onNext(item);
    }

    @Override
    public void onComplete() {
        permit.success();
        downstream.onComplete();
    }

    @Override
    public void onError(Throwable thrown) {
        cause = permit.threw(thrown, call.handler, call.context);
        downstream.onError(thrown);
    }

    @Override
    public void request(long items) {
        upstream.request(items);
    }

    @Override
    public void cancel() {
        if (responded) {
            permit.success();
        } else {
            permit.ignore();
        }
        upstream.cancel();
    }

    /** What all subscriptions share. Each asks it for its own publisher. */
    private record Definition<C, T>(
            CircuitBreaker breaker,
            CircuitBreaker.Call<? extends Publisher<T>, ?> operation,
            CallHandler<C, Publisher<T>> handler,
            C context,
            boolean single)
            implements Supplier<Publisher<T>> {

        @Override
        public Publisher<T> get() {
            PublisherCall<C, T> admitted;
            try {
                admitted = new PublisherCall<>(this, breaker.acquire());
            } catch (CircuitBreakerException refusal) {
                return fallBack(refusal, Cause.REFUSED);
            }
            return Flux.from(admitted).onErrorResume(thrown -> fallBack(thrown, admitted.cause));
        }

        private Publisher<T> fallBack(Throwable thrown, Cause cause) {
            return Flux.deferContextual(
                    subscriber -> fallBack(thrown, cause, subscriber.getOrDefault(OBSERVATION, null)));
        }

        private Publisher<T> fallBack(Throwable thrown, Cause cause, @Nullable Object trace) {
            var fallback = handler.fallbackFor(context, thrown, cause);
            breaker.showNoResult(trace, thrown, cause, fallback != null);
            if (fallback == null) {
                return Mono.error(thrown);
            }
            AtomicBoolean counted = new AtomicBoolean();
            return Flux.from(start(fallback)).doOnEach(signal -> {
                Throwable fresh = signal.getThrowable();
                if (fresh == null && !counted.getAndSet(true)) {
                    breaker.recordFallback();
                } else if (fresh != null && fresh != thrown && fresh.getSuppressed().length < MAX_SUPPRESSED) {
                    fresh.addSuppressed(thrown);
                }
            });
        }

        /** Reactor's own {@code defer} lets fatal errors escape, which would leave the permit unreported. */
        private Publisher<T> start(CircuitBreaker.Call<? extends Publisher<T>, ?> source) {
            try {
                return single ? Mono.from(source.call()) : Flux.from(source.call());
            } catch (Throwable thrown) {
                return Mono.error(thrown);
            }
        }
    }
}
