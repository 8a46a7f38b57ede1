package dev.circuitbreaker.spring.aop.invoke;

import static java.util.Objects.requireNonNull;

import dev.circuitbreaker.core.Outcome;
import dev.circuitbreaker.core.engine.BlockingCall;
import dev.circuitbreaker.core.engine.FutureCall;
import dev.circuitbreaker.core.engine.Gate;
import dev.circuitbreaker.core.engine.Operation;
import dev.circuitbreaker.spring.aop.read.Delivery;
import dev.circuitbreaker.spring.aop.read.Fallback;
import dev.circuitbreaker.spring.aop.read.Methods;
import dev.circuitbreaker.spring.tracing.ObservedCall;
import io.micrometer.observation.ObservationRegistry;
import java.lang.reflect.Method;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.TimeoutException;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;

/**
 * Fits a method and its fallbacks to one of the three drivers.
 *
 * @param <R> what the driver takes: a value, a stage or a publisher
 */
interface CallStyle<R extends @Nullable Object> {
    /** Sends a call through a gate, and returns what the method's caller gets. With a registry, the call is an observation. */
    @Nullable
    Object run(Gate gate, Operation<R> call, @Nullable ObservationRegistry observations) throws Throwable;

    /** Runs the method itself, and the advice that is inside the breaker. */
    R proceed(MethodInvocation call) throws Throwable;

    /** Turns what a fallback has returned into what the driver takes. */
    R answerOf(Fallback fallback, @Nullable Object returned);

    default boolean isVoid() {
        return false;
    }

    /** Returns a result that ends in a {@link Detour} with the value, if a fallback gave that. */
    default @Nullable Object withheld(@Nullable Object result, Chain.Call call) throws Detour {
        if (call.fellBack.get()) {
            throw new Detour(call, result);
        }
        return result;
    }

    /** Returns a result that goes on with the recovery's, if it fails later. */
    default @Nullable Object recovered(@Nullable Object result, Recovery recovery) {
        return result;
    }

    /** Gives a result in place of an exception, or throws. */
    interface Recovery {
        @Nullable
        Object from(Throwable thrown) throws Throwable;
    }

    static CallStyle<?> of(Delivery delivery) {
        return switch (delivery.kind()) {
            case NOTHING, VALUE -> new Blocking(delivery.kind() == Delivery.Kind.NOTHING);
            case STAGE -> new Staged();
            case PUBLISHER -> new ReactiveStyle(delivery.adapter(), delivery.suspends());
        };
    }

    static Object present(@Nullable Object result, Method source) {
        if (result == null) {
            throw new NullPointerException(Methods.describe(source) + " returned null in place of a "
                    + source.getReturnType().getSimpleName());
        }
        return result;
    }

    /** The outcome is what the method returns or throws. */
    @SuppressWarnings("NullAway") // On Java 17 it cannot see that the type argument is nullable.
    record Blocking(boolean isVoid) implements CallStyle<@Nullable Object> {
        @Override
        public @Nullable Object run(
                Gate gate, Operation<@Nullable Object> call, @Nullable ObservationRegistry observations) {
            if (observations == null) {
                return BlockingCall.<@Nullable Object>run(gate, call);
            }
            var observed = new ObservedCall<@Nullable Object>(observations, gate, null, call);
            try {
                return observed.<@Nullable Object>inScope(() -> BlockingCall.<@Nullable Object>run(gate, observed));
            } catch (Throwable thrown) {
                observed.stop(thrown, Outcome.IGNORED);
                throw thrown;
            } finally {
                observed.stop(null, Outcome.SUCCESS);
            }
        }

        @Override
        public @Nullable Object proceed(MethodInvocation call) throws Throwable {
            return call.proceed();
        }

        @Override
        public @Nullable Object answerOf(Fallback fallback, @Nullable Object returned) {
            return returned;
        }
    }

    /** The outcome is how the returned stage ends. The method may need its caller's thread-local values, so any wait is on that thread. */
    @SuppressWarnings("FutureReturnValueIgnored") // Futures are returned, as Objects.
    record Staged() implements CallStyle<CompletionStage<Object>> {
        @Override
        public Object run(
                Gate gate, Operation<CompletionStage<Object>> call, @Nullable ObservationRegistry observations) {
            if (observations == null) {
                return FutureCall.start(gate, call, true);
            }
            var observed = new ObservedCall<>(observations, gate, null, call);
            CompletableFuture<Object> result = observed.inScope(() -> FutureCall.start(gate, observed, true));
            result.whenComplete((value, thrown) ->
                    observed.stop(thrown, thrown instanceof TimeoutException ? Outcome.FAILURE : Outcome.IGNORED));
            return result;
        }

        @Override
        public CompletionStage<Object> proceed(MethodInvocation call) throws Throwable {
            return stage(call.proceed(), call.getMethod());
        }

        @Override
        public CompletionStage<Object> answerOf(Fallback fallback, @Nullable Object returned) {
            return stage(returned, fallback.method());
        }

        @Override
        public Object withheld(@Nullable Object result, Chain.Call call) {
            return stage(result, call.getMethod())
                    .thenCompose(value -> call.fellBack.get()
                            ? CompletableFuture.failedFuture(new Detour(call, result))
                            : CompletableFuture.completedFuture(value));
        }

        @Override
        @SuppressWarnings("unchecked") // Values are only passed on.
        public @Nullable Object recovered(@Nullable Object result, Recovery recovery) {
            if (!(result instanceof CompletionStage)) {
                return result;
            }
            return ((CompletionStage<Object>) result).exceptionallyCompose(thrown -> {
                try {
                    return (CompletionStage<Object>) requireNonNull(recovery.from(thrown));
                } catch (Throwable fresh) {
                    return CompletableFuture.failedFuture(fresh);
                }
            });
        }

        @SuppressWarnings("unchecked") // Values are only passed on.
        private static CompletionStage<Object> stage(@Nullable Object result, Method source) {
            return (CompletionStage<Object>) present(result, source);
        }
    }
}
