package dev.circuitbreaker.spring.reactive;

import static java.util.Objects.requireNonNull;

import dev.circuitbreaker.core.CallHandler.Cause;
import dev.circuitbreaker.core.CallKind;
import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.CircuitBreakerException;
import dev.circuitbreaker.core.Ending;
import dev.circuitbreaker.core.RunningCall;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Subscription;
import reactor.core.CorePublisher;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Operators;
import reactor.core.publisher.Sinks;
import reactor.util.context.Context;

/** One subscription: acquire, call, report. Demand, context and cancellation pass through. */
final class SubscribedCall<C, T> extends Operators.DeferredSubscription implements CoreSubscriber<T> {
    /** Where Reactor looks in a context before it logs an error that has no subscriber. Its constant is not public. */
    private static final String ON_ERROR_DROPPED = "reactor.onErrorDropped.local";

    private final PublisherCall<C, T> call;
    private final CoreSubscriber<? super T> downstream;
    private final Consumer<Cause> beforeError;
    private final AtomicBoolean awaitsDemand = new AtomicBoolean();
    /** Reactor holds back a cancellation until its first request has returned, which for some sources is their end. */
    private volatile @Nullable Subscription source;

    private volatile boolean subscribed;
    private volatile boolean cancelled;
    private volatile boolean responded;
    private volatile boolean timedOut;

    /** Its place in the queue, if it may wait for a permit. */
    private volatile @Nullable CompletableFuture<RunningCall> place;
    /** Set before the source is subscribed to. It stays null if the call is refused. */
    private @Nullable RunningCall running;

    /** {@code beforeError} hears why the call has no result, if it has none. */
    SubscribedCall(PublisherCall<C, T> call, CoreSubscriber<? super T> downstream, Consumer<Cause> beforeError) {
        this.call = call;
        this.downstream = downstream;
        this.beforeError = beforeError;
    }

    /** A timed call starts only once it is wanted: a subscriber's slowness, as behind {@code concatMap}, is not the service's. */
    void start() {
        CircuitBreakerConfig config = call.breaker.getConfig();
        boolean timed = config.isAdaptive()
                || config.slowCallThreshold().isPresent()
                || config.callTimeout().isPresent();
        awaitsDemand.set(timed);
        downstream.onSubscribe(this);
        if (!timed) {
            acquireAndCall();
        }
    }

    @SuppressWarnings(
            "FutureReturnValueIgnored") // Only a fatal error leaves the callback, and the source has reported that.
    private void acquireAndCall() {
        CompletableFuture<RunningCall> later = RunningCall.startLater(call.breaker);
        if (later != null) {
            place = later;
            later.whenComplete((granted, refusal) -> {
                if (refusal != null) {
                    fail(refusal, Cause.REFUSED);
                } else {
                    subscribeToSource(granted);
                }
            });
            if (cancelled) {
                later.cancel(false);
            }
            return;
        }
        RunningCall granted;
        try {
            granted = RunningCall.start(call.breaker, CallKind.NON_BLOCKING);
        } catch (CircuitBreakerException refusal) {
            fail(refusal, Cause.REFUSED);
            return;
        }
        subscribeToSource(granted);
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
                        .doOnSubscribe(own -> source = own)
                        .contextWrite(Context.of(ON_ERROR_DROPPED, (Consumer<Throwable>) this::dropped)));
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
        subscribed = true;
        if (source == null) {
            source = subscription;
        }
        giveUpIfCancelled();
        set(subscription);
    }

    @Override
    public void onNext(T item) {
        if (!responded && call.single) {
            requireNonNull(running).returned(item, call.handler, call.context);
        } else if (!responded) {
            requireNonNull(running).responded();
        }
        responded = true;
        downstream.onNext(item);
    }

    @Override
    public void onComplete() {
        requireNonNull(running).end(Ending.Known.SUCCEEDED);
        downstream.onComplete();
    }

    @Override
    public void onError(Throwable thrown) {
        if (call.single && responded) {
            downstream.onError(thrown);
        } else {
            fail(thrown, requireNonNull(running).threw(thrown, call.handler, call.context));
        }
    }

    /** No fallback starts for a subscriber who has left. */
    private void fail(Throwable thrown, Cause cause) {
        if (!cancelled) {
            beforeError.accept(cause);
            downstream.onError(thrown);
        }
    }

    @Override
    public void request(long items) {
        super.request(items);
        if (awaitsDemand.getAndSet(false)) {
            acquireAndCall();
        }
    }

    @Override
    public void cancel() {
        cancelled = true;
        awaitsDemand.set(false);
        CompletableFuture<RunningCall> waiting = place;
        if (waiting != null) {
            waiting.cancel(false);
        }
        // First, since a source may answer its cancellation with an error.
        giveUpIfCancelled();
        super.cancel();
        Subscription own = source;
        if (own != null) {
            own.cancel();
        }
    }

    /** Whichever of the two comes last sees both. If they race it reports twice, and only the first report counts. */
    private void giveUpIfCancelled() {
        if (subscribed && cancelled) {
            requireNonNull(running).end(responded ? Ending.Known.SUCCEEDED : Ending.Known.CANCELLED);
        }
    }
}
