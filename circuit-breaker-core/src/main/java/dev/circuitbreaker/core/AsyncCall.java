package dev.circuitbreaker.core;

import static java.util.Objects.requireNonNull;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ExecutionException;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One call whose outcome arrives in a {@link CompletionStage}, and the future that its caller holds. */
final class AsyncCall<T extends @Nullable Object> {
    private final CircuitBreaker breaker;
    private final CompletableFuture<T> result = new CompletableFuture<>();

    AsyncCall(CircuitBreaker breaker) {
        this.breaker = breaker;
    }

    CompletableFuture<T> start(
            Supplier<? extends CompletionStage<T>> operation,
            @Nullable Function<Exception, ? extends CompletionStage<T>> fallback,
            boolean answersFailures) {
        requireNonNull(operation, "operation");
        Permit permit = breaker.tryAcquire();
        if (permit == null) {
            fail(breaker.refusal(), fallback);
            return result;
        }
        follow(
                operation,
                permit::ignore,
                value -> {
                    permit.returned(value);
                    result.complete(value);
                },
                thrown -> fail(thrown, permit.threw(thrown) && answersFailures ? fallback : null));
        return result;
    }

    private void fail(Throwable thrown, @Nullable Function<Exception, ? extends CompletionStage<T>> fallback) {
        if (fallback == null || result.isCancelled() || !(thrown instanceof Exception cause)) {
            result.completeExceptionally(thrown);
            return;
        }
        follow(
                () -> fallback.apply(cause),
                () -> {},
                value -> {
                    breaker.recordFallback();
                    result.complete(value);
                },
                fresh -> {
                    CircuitBreaker.attach(fresh, cause);
                    result.completeExceptionally(fresh);
                });
    }

    /** Starts a stage and passes its end on, and passes the caller's cancellation back to it. */
    @SuppressWarnings("FutureReturnValueIgnored") // The callbacks do not throw.
    private void follow(
            Supplier<? extends CompletionStage<T>> source,
            Runnable onCancel,
            Consumer<T> onValue,
            Consumer<Throwable> onError) {
        try {
            CompletionStage<T> stage = requireNonNull(
                    source.get(),
                    () -> "Circuit breaker '" + breaker.getName() + "' was given null in place of a CompletionStage");
            stage.whenComplete((value, thrown) -> {
                if (thrown == null) {
                    onValue.accept(value);
                } else {
                    onError.accept(unwrap(thrown));
                }
            });
            result.whenComplete((value, thrown) -> {
                if (result.isCancelled()) {
                    onCancel.run();
                    stage.toCompletableFuture().cancel(true);
                }
            });
        } catch (Throwable thrown) {
            onError.accept(unwrap(thrown));
        }
    }

    private static Throwable unwrap(Throwable thrown) {
        boolean wrapper = thrown instanceof CompletionException || thrown instanceof ExecutionException;
        return wrapper && thrown.getCause() != null ? unwrap(thrown.getCause()) : thrown;
    }
}
