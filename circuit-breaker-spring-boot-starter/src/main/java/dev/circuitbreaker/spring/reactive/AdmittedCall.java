package dev.circuitbreaker.spring.reactive;

import dev.circuitbreaker.core.CallHandler.Cause;
import dev.circuitbreaker.core.Integration;
import dev.circuitbreaker.core.Permit;
import java.util.function.Consumer;
import org.reactivestreams.Subscription;
import reactor.core.CorePublisher;
import reactor.core.CoreSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Operators;
import reactor.core.publisher.Sinks;
import reactor.util.context.Context;

/**
 * One subscription that has a permit. It reports how the source ends, and after an error follows the fallback with the
 * demand that is left. Context and cancellation pass through.
 */
final class AdmittedCall<C, T> implements CoreSubscriber<T>, Subscription {
    /** Where Reactor looks in a context before it logs an error that has no subscriber. Its constant is not public. */
    private static final String ON_ERROR_DROPPED = "reactor.onErrorDropped.local";

    private final PublisherCall<C, T> call;
    private final Permit permit;
    private final CoreSubscriber<? super T> downstream;
    private volatile boolean responded;
    private volatile boolean timedOut;
    /** Only the source's signals use these, and they come one at a time. */
    private boolean reported;

    private boolean fellBack;
    private long delivered;

    /** The monitor guards these, so that the fallback gets each request and any cancellation exactly once. */
    @SuppressWarnings("NullAway.Init") // Reactive Streams sets it before any signal that needs it.
    private Subscription upstream;

    private long requested;
    private boolean cancelled;

    AdmittedCall(PublisherCall<C, T> call, Permit permit, CoreSubscriber<? super T> downstream) {

        this.call = call;
        this.permit = permit;
        this.downstream = downstream;
    }

    void start() {
        try {
            Integration.call(permit, () -> {
                (call.breaker.getConfig().callTimeout().isEmpty() ? call.start() : startInTime()).subscribe(this);
                return this;
            });
        } catch (Throwable fatal) {
            permit.threw(fatal);
            throw fatal;
        }
    }

    /** The call races its timeout to the first signal, and the loser is cancelled. */
    private CorePublisher<T> startInTime() {
        Sinks.Empty<T> timeout = Sinks.empty();
        Integration.onTimeout(permit, late -> {
            timedOut = true;
            timeout.tryEmitError(late);
        });
        return Flux.firstWithSignal(
                timeout.asMono(),
                Flux.<T>defer(call::start)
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
        if (fellBack) {
            switchTo(subscription);
        } else {
            upstream = subscription;
            downstream.onSubscribe(this);
        }
    }

    private void switchTo(Subscription fallback) {
        long wanted;
        synchronized (this) {
            upstream = fallback;
            wanted = cancelled ? -1 : requested == Long.MAX_VALUE ? requested : requested - delivered;
        }
        if (wanted < 0) {
            fallback.cancel();
        } else if (wanted > 0) {
            fallback.request(wanted);
        }
    }

    @Override
    public void onNext(T item) {
        if (!reported && call.single) {
            reported = true;
            Integration.returned(permit, item, call.handler, call.context);
        } else if (!reported && !responded) {
            responded = true;
            permit.responded();
        }
        delivered++;
        downstream.onNext(item);
    }

    @Override
    public void onComplete() {
        if (!reported) {
            permit.success();
        }
        downstream.onComplete();
    }

    @Override
    public void onError(Throwable thrown) {
        if (reported) {
            downstream.onError(thrown);
            return;
        }
        reported = true;
        fellBack = true;
        Cause cause = Integration.threw(permit, thrown, call.handler, call.context);
        call.fallBack(thrown, cause).subscribe(this);
    }

    @Override
    public void request(long items) {
        Subscription current;
        synchronized (this) {
            requested = Operators.addCap(requested, Math.max(0, items));
            current = upstream;
        }
        current.request(items);
    }

    @Override
    public void cancel() {
        if (responded) {
            permit.success();
        } else {
            permit.ignore();
        }
        Subscription current;
        synchronized (this) {
            cancelled = true;
            current = upstream;
        }
        current.cancel();
    }
}
