package dev.circuitbreaker.spring.reactive;

import static java.util.Objects.requireNonNull;

import dev.circuitbreaker.core.CallHandler.Cause;
import dev.circuitbreaker.core.CallKind;
import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.CircuitBreakerException;
import dev.circuitbreaker.core.Ending;
import dev.circuitbreaker.core.Integration;
import dev.circuitbreaker.core.RunningCall;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscription;
import reactor.core.CorePublisher;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Operators;
import reactor.core.publisher.Sinks;
import reactor.util.context.Context;

/**
 * One subscription: acquire, call, report, fall back. A fallback gets the demand that the source left. Context and
 * cancellation pass through.
 */
final class SubscribedCall<C, T> implements CoreSubscriber<T>, Subscription {
    /** Where Reactor looks in a context before it logs an error that has no subscriber. Its constant is not public. */
    private static final String ON_ERROR_DROPPED = "reactor.onErrorDropped.local";

    private final PublisherCall<C, T> call;

    private final CoreSubscriber<? super T> downstream;
    private volatile boolean responded;
    private volatile boolean timedOut;

    private volatile Sinks.@Nullable Empty<T> stop;

    /** Its place in the queue, if it may wait for a permit. */
    private volatile @Nullable CompletableFuture<RunningCall> place;
    /** Set before the source is subscribed to. It stays null if the call is refused. */
    private @Nullable RunningCall running;

    /** Only the source's signals use these, and they come one at a time. */
    private boolean reported;

    private long delivered;

    /** The monitor guards these, so that the source or fallback gets each request and any cancellation exactly once. */
    private @Nullable Subscription upstream;

    private long requested;
    private boolean cancelled;
    private boolean awaitsDemand;

    SubscribedCall(PublisherCall<C, T> call, CoreSubscriber<? super T> downstream) {
        this.call = call;
        this.downstream = downstream;
    }

    /** A timed call starts only once it is wanted: a subscriber's slowness, as behind {@code concatMap}, is not the service's. */
    void start() {
        downstream.onSubscribe(this);
        CircuitBreakerConfig config = call.breaker.getConfig();
        if (config.isAdaptive()
                || config.slowCallThreshold().isPresent()
                || config.callTimeout().isPresent()) {
            synchronized (this) {
                awaitsDemand = requested == 0 && !cancelled;
                if (awaitsDemand) {
                    return;
                }
            }
        }
        acquireAndCall();
    }

    private void acquireAndCall() {
        BooleanSupplier exemption = currentContext().getOrDefault(PublisherCall.EXEMPTION, null);
        try (var scope = exemption == null ? null : Integration.exempt(exemption)) {
            enter();
        }
    }

    @SuppressWarnings(
            "FutureReturnValueIgnored") // Only a fatal error leaves the callback, and the source has reported that.
    private void enter() {
        CompletableFuture<RunningCall> later = RunningCall.startLater(call.breaker);
        if (later != null) {
            place = later;
            later.whenComplete((granted, refusal) -> {
                if (refusal != null) {
                    fallBack(refusal, Cause.REFUSED);
                } else {
                    subscribeToSource(granted);
                }
            });
            if (isCancelled()) {
                later.cancel(false);
            }
            return;
        }
        RunningCall granted;
        try {
            granted = RunningCall.start(call.breaker, CallKind.NON_BLOCKING);
        } catch (CircuitBreakerException refusal) {
            fallBack(refusal, Cause.REFUSED);
            return;
        }
        subscribeToSource(granted);
    }

    private synchronized boolean isCancelled() {
        return cancelled;
    }

    private void subscribeToSource(RunningCall granted) {
        running = granted;
        try {
            granted.call(() -> {
                (call.breaker.getConfig().callTimeout().isEmpty() ? call.start() : startInTime(granted))
                        .subscribe(this);
                return this;
            });
        } catch (Throwable fatal) {
            granted.end(new Ending.Threw(fatal));
            throw fatal;
        }
    }

    /** The call races its timeout to the first signal, and the loser is cancelled. */
    private CorePublisher<T> startInTime(RunningCall granted) {
        Sinks.Empty<T> timeout = Sinks.empty();
        granted.onTimeout(late -> {
            timedOut = true;
            timeout.tryEmitError(late);
        });
        return Flux.firstWithSignal(
                timeout.asMono(),
                Flux.<T>defer(call::start)
                        .transform(source -> call.single ? source : source.takeUntilOther(stop().asMono()))
                        .contextWrite(Context.of(ON_ERROR_DROPPED, (Consumer<Throwable>) this::dropped)));
    }

    /** The race holds back a cancellation until its first request has returned, which for some streams is their end. */
    private Sinks.Empty<T> stop() {
        Sinks.Empty<T> made = Sinks.empty();
        stop = made;
        return made;
    }

    /** A source may fail after its timeout has been reported. In an outage, that would log an error for every call. */
    private void dropped(Throwable thrown) {
        if (!timedOut || responded) {
            Operators.onErrorDropped(thrown, currentContext());
        }
    }

    @Override
    public Context currentContext() {
        return downstream.currentContext();
    }

    @Override
    public void onSubscribe(Subscription subscription) {
        boolean unwanted;
        long wanted;
        synchronized (this) {
            upstream = subscription;
            unwanted = cancelled;
            wanted = requested == Long.MAX_VALUE ? requested : requested - delivered;
        }
        if (unwanted) {
            giveUp(subscription);
        } else if (wanted > 0) {
            subscription.request(wanted);
        }
    }

    @Override
    public void onNext(T item) {
        if (!reported && call.single) {
            reported = true;
            requireNonNull(running).returned(item, call.handler, call.context);
        } else if (!reported && !responded) {
            responded = true;
            requireNonNull(running).responded();
        }
        delivered++;
        downstream.onNext(item);
    }

    @Override
    public void onComplete() {
        if (!reported) {
            requireNonNull(running).end(Ending.Known.SUCCEEDED);
        }
        downstream.onComplete();
    }

    @Override
    public void onError(Throwable thrown) {
        if (reported) {
            downstream.onError(thrown);
        } else {
            fallBack(thrown, requireNonNull(running).threw(thrown, call.handler, call.context));
        }
    }

    /** No fallback starts for a subscriber who has left. */
    private void fallBack(Throwable thrown, Cause cause) {
        reported = true;
        if (!isCancelled()) {
            call.fallBack(thrown, cause).subscribe(this);
        }
    }

    @Override
    public void request(long items) {
        Subscription current;
        boolean first;
        synchronized (this) {
            requested = Operators.addCap(requested, Math.max(0, items));
            current = upstream;
            first = awaitsDemand;
            awaitsDemand = false;
        }
        if (first) {
            acquireAndCall();
        } else if (current != null) {
            current.request(items);
        }
    }

    @Override
    public void cancel() {
        Subscription current;
        synchronized (this) {
            cancelled = true;
            awaitsDemand = false;
            current = upstream;
        }
        CompletableFuture<RunningCall> waiting = place;
        if (waiting != null) {
            waiting.cancel(false);
        }
        if (current != null) {
            giveUp(current);
        }
    }

    private void giveUp(Subscription current) {
        if (running != null) {
            running.end(responded ? Ending.Known.SUCCEEDED : Ending.Known.CANCELLED);
        }
        current.cancel();
        Sinks.Empty<T> stream = stop;
        if (stream != null && responded) {
            stream.tryEmitEmpty();
        }
    }
}
