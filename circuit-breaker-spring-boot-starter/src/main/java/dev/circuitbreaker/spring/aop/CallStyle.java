package dev.circuitbreaker.spring.aop;

import static java.util.Objects.requireNonNull;

import dev.circuitbreaker.core.CallHandler;
import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.Integration;
import dev.circuitbreaker.core.Outcome;
import dev.circuitbreaker.spring.setup.Library;
import dev.circuitbreaker.spring.tracing.ObservedCall;
import io.micrometer.observation.ObservationRegistry;
import java.lang.reflect.Method;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Flow;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.core.KotlinDetector;
import org.springframework.core.ReactiveAdapter;
import org.springframework.core.ReactiveAdapterRegistry;
import org.springframework.core.ResolvableType;
import org.springframework.scheduling.annotation.Async;

/** How a method delivers its outcome. A style adapts the method and its fallbacks to one of the three kinds of call. */
interface CallStyle {
    /** Types whose outcome comes later, and cannot be observed by us. */
    Set<String> OPAQUE = Set.of(
            "java.util.concurrent.Callable",
            "org.springframework.web.context.request.async.DeferredResult",
            "org.springframework.web.context.request.async.WebAsyncTask");

    /** Returns the way to call the method, given its fallbacks. With a registry, each call is an observation. */
    Caller with(Fallbacks fallbacks, Fallbacks.Runner runner, @Nullable ObservationRegistry observations);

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

    /** Sends one method's calls through a breaker. */
    interface Caller {
        @Nullable
        Object call(CircuitBreaker breaker, MethodInvocation call) throws Throwable;
    }

    static CallStyle of(Method method, Class<?> owner) {
        Class<?> returned = ResolvableType.forMethodReturnType(method, owner).resolve(method.getReturnType());
        ReactiveAdapter adapter = ReactiveAdapterRegistry.getSharedInstance().getAdapter(returned);
        boolean suspends = KotlinDetector.isSuspendingFunction(method);
        if (!suspends && (returned == CompletionStage.class || returned == CompletableFuture.class)) {
            return new Staged(Methods.hasAny(method, Async.class.getName())
                    || Methods.annotationsOf(owner).isPresent(Async.class));
        }
        if (suspends
                || adapter != null
                || Flow.Publisher.class == returned
                || returned.getName().equals("org.reactivestreams.Publisher")) {
            if (!(suspends ? Library.COROUTINES : Library.REACTOR).isPresent()) {
                throw Methods.mistake(
                        method,
                        "its outcome can be seen only through Reactor",
                        "Add " + (suspends ? "kotlinx-coroutines-reactor" : "reactor-core") + " to the application");
            }
            if (suspends) {
                return new ReactiveStyle(
                        returned.getName().equals("kotlinx.coroutines.flow.Flow") ? adapter : null, true);
            }
            if (adapter != null && returned.isAssignableFrom(adapter.getReactiveType())) {
                return new ReactiveStyle(adapter, false);
            }
        }
        if (adapter != null
                || Future.class.isAssignableFrom(returned)
                || CompletionStage.class.isAssignableFrom(returned)
                || OPAQUE.contains(returned.getName())) {
            throw Methods.mistake(
                    method,
                    "it returns a " + returned.getSimpleName() + ", whose outcome cannot be seen",
                    "Declare it to return CompletableFuture, CompletionStage, Mono or Flux, or protect the method that does the work");
        }
        return new Blocking(returned == void.class);
    }

    static Object present(@Nullable Object result, Method source) {
        if (result == null) {
            throw new NullPointerException(Methods.describe(source) + " returned null in place of a "
                    + source.getReturnType().getSimpleName());
        }
        return result;
    }

    /** The outcome is what the method returns or throws. */
    record Blocking(boolean isVoid) implements CallStyle {
        @Override
        public Caller with(Fallbacks fallbacks, Fallbacks.Runner runner, @Nullable ObservationRegistry observations) {
            var handler = fallbacks.<@Nullable Object>handler((answer, fallback) -> answer, isVoid, runner);
            if (observations == null) {
                return (breaker, call) -> Integration.run(breaker, call, MethodInvocation::proceed, handler);
            }
            return (breaker, call) -> {
                var observed = new ObservedCall<>(observations, breaker.getName(), null, handler);
                try {
                    return observed.inScope(() -> Integration.execute(breaker, call::proceed, observed, call));
                } catch (Throwable thrown) {
                    observed.stop(thrown, Outcome.IGNORED);
                    throw thrown;
                } finally {
                    observed.stop(null, Outcome.SUCCESS);
                }
            };
        }
    }

    /** The outcome is how the returned stage ends. */
    @SuppressWarnings("FutureReturnValueIgnored") // Futures are returned, as Objects.
    record Staged(boolean isAsync) implements CallStyle {
        @Override
        public Caller with(Fallbacks fallbacks, Fallbacks.Runner runner, @Nullable ObservationRegistry observations) {
            var handler = fallbacks.handler((answer, fallback) -> stage(answer, fallback.method()), false, runner);
            if (observations == null) {
                return (breaker, call) -> start(breaker, call, handler);
            }
            return (breaker, call) -> {
                var observed = new ObservedCall<>(observations, breaker.getName(), null, handler);
                CompletableFuture<Object> result = observed.inScope(() -> start(breaker, call, observed));
                result.whenComplete((value, thrown) ->
                        observed.stop(thrown, thrown instanceof TimeoutException ? Outcome.FAILURE : Outcome.IGNORED));
                return result;
            };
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

        private CompletableFuture<Object> start(
                CircuitBreaker breaker,
                MethodInvocation call,
                CallHandler<MethodInvocation, CompletionStage<Object>> handler) {
            return Integration.executeAsync(
                    breaker, () -> stage(call.proceed(), call.getMethod()), handler, call, isAsync);
        }

        @SuppressWarnings("unchecked") // Values are only passed on.
        private static CompletionStage<Object> stage(@Nullable Object result, Method source) {
            return (CompletionStage<Object>) present(result, source);
        }
    }
}
