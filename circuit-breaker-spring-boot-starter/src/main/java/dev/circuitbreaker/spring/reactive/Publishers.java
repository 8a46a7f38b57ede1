package dev.circuitbreaker.spring.reactive;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.Permit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Internal. Takes a permit at each subscription. Context, demand and cancellation pass through. */
public final class Publishers {
    private Publishers() {}

    /** Internal. What takes the place of a call that was refused or that failed. */
    public interface Recovery<T> {
        /** Answers this breaker's refusal. */
        Publisher<T> refused(CircuitBreaker breaker);

        /** Answers an error; a catch-all fallback applies to a failure and to a refusal from further in. */
        Publisher<T> failed(CircuitBreaker breaker, Throwable thrown, boolean catchAllApplies);

        /** Returns the recovery that passes everything on as an error. */
        static <T> Recovery<T> none() {
            return always(null);
        }

        /** Returns the recovery that asks {@code fallback}, if there is one, about every refusal and error. */
        static <T> Recovery<T> always(@Nullable Function<Throwable, ? extends Publisher<T>> fallback) {
            return new Recovery<>() {
                @Override
                public Publisher<T> refused(CircuitBreaker breaker) {
                    return failed(breaker, breaker.refusal(), true);
                }

                @Override
                public Publisher<T> failed(CircuitBreaker breaker, Throwable thrown, boolean catchAllApplies) {
                    return fallback == null ? Mono.error(thrown) : answer(breaker, () -> fallback.apply(thrown));
                }
            };
        }
    }

    /** Protects a call with at most one value, which {@code report} judges. An empty one is a success. */
    public static <T> Mono<T> mono(
            CircuitBreaker breaker,
            CircuitBreaker.Call<? extends Publisher<T>, ?> call,
            BiConsumer<Permit, T> report,
            Recovery<T> recovery) {
        return Mono.defer(() -> {
            Permit permit = breaker.tryAcquire();
            if (permit == null) {
                return Mono.from(recovery.refused(breaker));
            }
            return Mono.from(start(call))
                    .doOnSuccess(value -> {
                        if (value == null) {
                            permit.success();
                        } else {
                            report.accept(permit, value);
                        }
                    })
                    .doOnCancel(permit::ignore)
                    .onErrorResume(thrown -> Mono.from(recovery.failed(breaker, thrown, permit.threw(thrown))));
        });
    }

    /** Protects a stream. One that is cancelled after an item, as by {@code take}, did its job. */
    public static <T> Flux<T> flux(
            CircuitBreaker breaker, CircuitBreaker.Call<? extends Publisher<T>, ?> call, Recovery<T> recovery) {
        return Flux.defer(() -> {
            Permit permit = breaker.tryAcquire();
            if (permit == null) {
                return recovery.refused(breaker);
            }
            AtomicBoolean responded = new AtomicBoolean();
            return Flux.from(start(call))
                    .doOnNext(item -> {
                        if (!responded.get()) {
                            responded.set(true);
                            permit.responded();
                        }
                    })
                    .doOnComplete(permit::success)
                    .doOnCancel(() -> {
                        if (responded.get()) {
                            permit.success();
                        } else {
                            permit.ignore();
                        }
                    })
                    .onErrorResume(thrown -> recovery.failed(breaker, thrown, permit.threw(thrown)));
        });
    }

    /** Runs a fallback, and counts it once it has answered. */
    public static <T> Flux<T> answer(CircuitBreaker breaker, CircuitBreaker.Call<? extends Publisher<T>, ?> fallback) {
        AtomicBoolean counted = new AtomicBoolean();
        return Flux.from(start(fallback)).doOnEach(signal -> {
            if (!signal.isOnError() && counted.compareAndSet(false, true)) {
                breaker.recordFallback();
            }
        });
    }

    /** Reactor's own {@code defer} lets fatal errors escape, which would leave the permit unreported. */
    private static <T> Publisher<T> start(CircuitBreaker.Call<? extends Publisher<T>, ?> call) {
        try {
            return call.call();
        } catch (Throwable thrown) {
            return Mono.error(thrown);
        }
    }
}
