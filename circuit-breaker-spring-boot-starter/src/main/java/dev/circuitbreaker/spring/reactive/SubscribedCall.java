package dev.circuitbreaker.spring.reactive;

import static java.util.Objects.requireNonNull;

import dev.circuitbreaker.core.engine.Attempts;
import dev.circuitbreaker.core.engine.BlockingCall;
import dev.circuitbreaker.core.engine.Call;
import dev.circuitbreaker.core.engine.CallerThread;
import dev.circuitbreaker.core.engine.Cause;
import dev.circuitbreaker.core.engine.Ending;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.reactivestreams.Subscription;
import reactor.core.CorePublisher;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Operators;
import reactor.core.publisher.Sinks;
import reactor.util.context.Context;

/**
 * One subscription: acquire, call, report, fall back. A fallback gets the demand that the source left. Context and
 * cancellation pass through.
 */
final class SubscribedCall<T> implements CoreSubscriber<T>, Subscription {
    /** Where Reactor looks in a context before it logs an error that has no subscriber. Its constant is not public. */
    private static final String ON_ERROR_DROPPED = "reactor.onErrorDropped.local";

    private final PublisherCall<T> call;

    private final CoreSubscriber<? super T> downstream;
    /** Null unless the call is safe to repeat. Each later try is a subscription of its own, which this one subscribes to. */
    private @Nullable Attempts attempts;

    private volatile boolean responded;
    private volatile boolean timedOut;

    private volatile Sinks.@Nullable Empty<T> stop;

    /** Set before the source is subscribed to. It stays null if the call is refused. */
    private volatile @Nullable Call running;

    /** The call while it waits for an answer from the gate. */
    private volatile @Nullable Call entering;

    /** What the source sees. It has the call under its gate, so that a request that passes the same gate again counts once. */
    private volatile @Nullable Context inside;

    /** Only the source's signals use these, and they come one at a time. */
    private boolean reported;

    private long delivered;

    /** A bad value, which is kept back while another try may replace it. */
    private @Nullable T badValue;

    /** The monitor guards these, so that the source or fallback gets each request and any cancellation exactly once. */
    private @Nullable Subscription upstream;

    private long requested;
    private boolean cancelled;
    private boolean awaitsDemand;

    SubscribedCall(PublisherCall<T> call, CoreSubscriber<? super T> downstream) {
        this.call = call;
        this.downstream = downstream;
    }

    /** A timed call starts only once it is wanted: a subscriber's slowness, as behind {@code concatMap}, is not the service's. */
    void start() {
        downstream.onSubscribe(this);
        if (call.gate.service().timesCalls()) {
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
        try (var scope = exemption == null ? null : CallerThread.exempt(exemption)) {
            enter();
        }
    }

    private void enter() {
        attempts = Attempts.of(call.operation, currentContext().getOrDefault(Attempts.class, null));
        Call entered = call.gate.enterLater(currentContext().getOrDefault(call.gate, null), attempts);
        entering = entered;
        entered.whenAnswered(() -> {
            entering = null;
            if (entered.isRefused()) {
                fallBack(entered, entered.refusal(), Cause.REFUSED);
            } else {
                subscribeToSource(entered);
            }
        });
        if (isCancelled()) {
            leaveQueue();
        }
    }

    private void leaveQueue() {
        Call waiting = entering;
        if (waiting != null) {
            waiting.end(Ending.Known.CANCELLED);
        }
    }

    private synchronized boolean isCancelled() {
        return cancelled;
    }

    private void subscribeToSource(Call granted) {
        running = granted;
        Context own = downstream.currentContext().put(call.gate, granted);
        inside = attempts == null ? own : own.put(Attempts.class, attempts);
        try {
            granted.runUntimed(() -> {
                (granted.hasTimeout() ? startInTime(granted) : call.start()).subscribe(this);
                return this;
            });
        } catch (Throwable fatal) {
            stopTrying();
            granted.end(new Ending.Threw(fatal));
            throw BlockingCall.<RuntimeException>rethrow(fatal);
        }
    }

    /** The call races its timeout to the first signal, and the loser is cancelled. */
    private CorePublisher<T> startInTime(Call granted) {
        Sinks.Empty<T> timeout = Sinks.empty();
        granted.onTimeout(() -> {
            timedOut = true;
            timeout.tryEmitError(granted.timeout(null));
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
        Context own = inside;
        return own != null ? own : downstream.currentContext();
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
            requireNonNull(running).returned(item, call.operation);
            if (!running.hasTimedOut() && goesOnAfter(null)) {
                badValue = item;
                return;
            }
            if (running.willRetry()) {
                stopTrying();
            }
        } else if (!reported && !responded) {
            responded = true;
            requireNonNull(running).responded();
        }
        delivered++;
        downstream.onNext(item);
    }

    @Override
    public void onComplete() {
        T bad = badValue;
        if (bad != null) {
            badValue = null;
            retryOr(Mono.just(bad), bad);
            return;
        }
        if (!reported) {
            requireNonNull(running).end(Ending.Known.SUCCEEDED);
            if (running.willRetry()) {
                stopTrying();
            }
        }
        downstream.onComplete();
    }

    @Override
    public void onError(Throwable thrown) {
        if (reported) {
            downstream.onError(thrown);
            return;
        }
        Cause cause = requireNonNull(running).threw(thrown, call.operation);
        if (!responded && goesOnAfter(thrown)) {
            retryOr(call.fallBack(running, thrown, cause), null);
        } else {
            if (running.willRetry()) {
                stopTrying();
            }
            fallBack(running, thrown, cause);
        }
    }

    private boolean goesOnAfter(@Nullable Throwable thrown) {
        return attempts != null && attempts.goOnAfter(requireNonNull(running), thrown, downstream.currentContext());
    }

    /** Goes on to the next try after the pause if there is one, and otherwise to what this one has brought. */
    private void retryOr(Publisher<T> otherwise, @Nullable T replaced) {
        reported = true;
        inside = null;
        Attempts tries = requireNonNull(attempts);
        Call failed = requireNonNull(running);
        Flux<T> next = new Flux<>() {
            @Override
            public void subscribe(CoreSubscriber<? super T> subscriber) {
                Call granted =
                        tries.next(failed, subscriber.currentContext().getOrDefault(PublisherCall.OBSERVATION, null));
                if (granted == null) {
                    otherwise.subscribe(subscriber);
                    return;
                }
                call.operation.discard(replaced);
                SubscribedCall<T> again = new SubscribedCall<>(call, subscriber);
                again.attempts = tries;
                subscriber.onSubscribe(again);
                try {
                    again.subscribeToSource(granted);
                } catch (Throwable fatal) {
                    // This thread is the breaker's, so nobody else would hear of it.
                    subscriber.onError(fatal);
                }
            }
        };
        Mono.<T>create(pause -> tries.afterPause(failed, pause::success))
                .doOnCancel(() -> call.operation.discard(replaced))
                .thenMany(next)
                .subscribe(this);
    }

    private void stopTrying() {
        Call latest = running;
        if (attempts != null && latest != null) {
            attempts.stop(latest);
        }
    }

    /** No fallback starts for a subscriber who has left. */
    private void fallBack(Call ended, Throwable thrown, Cause cause) {
        reported = true;
        inside = null;
        if (!isCancelled()) {
            call.fallBack(ended, thrown, cause).subscribe(this);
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
        leaveQueue();
        if (current != null) {
            giveUp(current);
        }
    }

    private void giveUp(Subscription current) {
        stopTrying();
        Call granted = running;
        if (granted != null) {
            granted.end(responded ? Ending.Known.SUCCEEDED : Ending.Known.CANCELLED);
        }
        current.cancel();
        Sinks.Empty<T> stream = stop;
        if (stream != null && responded) {
            stream.tryEmitEmpty();
        }
    }
}
