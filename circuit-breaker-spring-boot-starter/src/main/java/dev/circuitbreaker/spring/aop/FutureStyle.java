package dev.circuitbreaker.spring.aop;

import static java.util.Objects.requireNonNullElse;

import dev.circuitbreaker.core.CircuitBreaker;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.function.Consumer;
import org.aopalliance.intercept.MethodInvocation;

/**
 * The outcome is how the returned stage ends. Core's {@code executeAsync} does the call; this adds the choice among
 * several fallbacks, some of which answer exceptions that are no failures.
 */
final class FutureStyle implements CallStyle {
    @Override
    public CompletableFuture<Object> call(MethodInvocation call, CircuitBreaker breaker, Fallbacks fallbacks) {
        return new Call(call, breaker, fallbacks).start();
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The callbacks do not throw.
    private static final class Call {
        private final MethodInvocation invocation;
        private final CircuitBreaker breaker;
        private final Fallbacks fallbacks;
        private final CompletableFuture<Object> result = new CompletableFuture<>();
        private volatile boolean admitted;
        private volatile boolean catchAllApplies;

        Call(MethodInvocation invocation, CircuitBreaker breaker, Fallbacks fallbacks) {
            this.invocation = invocation;
            this.breaker = breaker;
            this.fallbacks = fallbacks;
        }

        CompletableFuture<Object> start() {
            CompletableFuture<Object> guarded = breaker.executeAsync(
                    () -> {
                        admitted = true;
                        return stage(() -> CallStyle.present(invocation.proceed(), invocation.getMethod()));
                    },
                    // Core asks only about what a catch-all would answer. Passing it on counts no fallback.
                    cause -> {
                        catchAllApplies = true;
                        return CompletableFuture.failedFuture(cause);
                    });
            follow(guarded, result::complete, this::recover);
            return result;
        }

        private void recover(Throwable cause) {
            Fallback fallback = admitted ? fallbacks.forThrown(cause, catchAllApplies) : fallbacks.forRefusal();
            if (fallback == null || result.isCancelled()) {
                result.completeExceptionally(cause);
                return;
            }
            follow(
                    stage(() -> CallStyle.present(fallback.invoke(invocation, cause), fallback.method())),
                    value -> {
                        breaker.recordFallback();
                        result.complete(value);
                    },
                    fresh -> result.completeExceptionally(Fallback.attach(
                            fresh instanceof CompletionException ? requireNonNullElse(fresh.getCause(), fresh) : fresh,
                            cause)));
        }

        private void follow(CompletionStage<Object> stage, Consumer<Object> onValue, Consumer<Throwable> onError) {
            stage.whenComplete((value, thrown) -> {
                if (thrown == null) {
                    onValue.accept(value);
                } else {
                    onError.accept(thrown);
                }
            });
            result.whenComplete((value, thrown) -> {
                if (result.isCancelled()) {
                    stage.toCompletableFuture().cancel(true);
                }
            });
        }

        @SuppressWarnings("unchecked") // Values are only passed on.
        private static CompletionStage<Object> stage(CircuitBreaker.Call<Object, Throwable> source) {
            try {
                return (CompletionStage<Object>) source.call();
            } catch (Throwable thrown) {
                return CompletableFuture.failedFuture(thrown);
            }
        }
    }
}
