package dev.circuitbreaker.spring.aop.invoke;

import static java.util.Objects.requireNonNull;

import dev.circuitbreaker.core.Outcome;
import dev.circuitbreaker.core.engine.Gate;
import dev.circuitbreaker.core.engine.Operation;
import dev.circuitbreaker.spring.aop.read.Fallback;
import dev.circuitbreaker.spring.reactive.PublisherCall;
import dev.circuitbreaker.spring.tracing.ObservedCall;
import io.micrometer.observation.ObservationRegistry;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import org.springframework.core.ReactiveAdapter;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * The outcome is how a publisher ends. The method itself runs at each subscription, once it has a permit, so a refusal
 * starts no work even where the method would start some at once.
 *
 * @param adapter the return type's; null for a suspending function with one value
 * @param suspends inside the proxy, Spring turns such a call into a publisher, and expects one back
 */
record ReactiveStyle(@Nullable ReactiveAdapter adapter, boolean suspends) implements CallStyle<Publisher<Object>> {
    @Override
    public Object run(Gate gate, Operation<Publisher<Object>> call, @Nullable ObservationRegistry observations) {
        return result(observations == null ? guard(gate, call) : observe(gate, call, observations));
    }

    @Override
    public Publisher<Object> proceed(MethodInvocation call) throws Throwable {
        return publisher(Invocation.proceedAgain(call), call.getMethod(), suspends);
    }

    @Override
    public Publisher<Object> answerOf(Fallback fallback, @Nullable Object returned) {
        return publisher(returned, fallback.method(), fallback.suspends());
    }

    @Override
    public Object withheld(@Nullable Object result, Chain.Call call) {
        return narrowed(Flux.defer(() -> {
            List<Object> held = new ArrayList<>();
            return flux(result)
                    .filter(item -> !(call.fellBack.get() && held.add(item)))
                    .concatWith(Mono.defer(() -> call.fellBack.get()
                            ? Mono.error(new Detour(call, narrowed(Flux.fromIterable(held))))
                            : Mono.empty()));
        }));
    }

    @Override
    public @Nullable Object recovered(@Nullable Object result, Recovery recovery) {
        if (result == null || (suspends && !(result instanceof Publisher))) {
            return result; // For a suspending function, a cache gives its hit as a plain value.
        }
        return narrowed(flux(result).onErrorResume(thrown -> {
            try {
                return flux(recovery.from(thrown));
            } catch (Throwable fresh) {
                return Mono.error(fresh);
            }
        }));
    }

    private Flux<Object> flux(@Nullable Object result) {
        return Flux.from(
                suspends
                        ? (Publisher<?>) requireNonNull(result)
                        : requireNonNull(adapter).toPublisher(result));
    }

    private Object narrowed(Flux<Object> items) {
        return result(isStream() ? items : items.singleOrEmpty());
    }

    private Object result(Publisher<Object> publisher) {
        return suspends ? publisher : requireNonNull(adapter).fromPublisher(publisher);
    }

    private boolean isStream() {
        return adapter != null && adapter.isMultiValue();
    }

    private Publisher<Object> guard(Gate gate, Operation<Publisher<Object>> call) {
        return isStream() ? PublisherCall.flux(gate, call) : PublisherCall.mono(gate, call);
    }

    /** Each subscription is an observation, which ends before its subscriber hears of the end. */
    private Publisher<Object> observe(Gate gate, Operation<Publisher<Object>> call, ObservationRegistry observations) {
        Flux<Object> each = Flux.deferContextual(context -> {
            var observed =
                    new ObservedCall<>(observations, gate, context.getOrDefault(PublisherCall.OBSERVATION, null), call);
            AtomicBoolean answered = new AtomicBoolean();
            return Flux.from(guard(gate, observed))
                    .doOnEach(signal -> {
                        answered.set(true);
                        if (!signal.isOnNext() || !isStream()) {
                            observed.stop(signal.getThrowable(), Outcome.SUCCESS);
                        }
                    })
                    .doOnCancel(() -> observed.stop(null, answered.get() ? Outcome.SUCCESS : Outcome.IGNORED))
                    .contextWrite(inner -> inner.put(PublisherCall.OBSERVATION, observed.observation()));
        });
        return isStream() ? each : Mono.fromDirect(each);
    }

    @SuppressWarnings("unchecked") // Values are only passed on.
    private Publisher<Object> publisher(@Nullable Object result, Method source, boolean converted) {
        if (converted) {
            return (Publisher<Object>) requireNonNull(result);
        }
        return adapter == null ? Mono.justOrEmpty(result) : adapter.toPublisher(CallStyle.present(result, source));
    }
}
