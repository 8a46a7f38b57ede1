package dev.circuitbreaker.core;

import static java.util.Objects.requireNonNull;

import dev.circuitbreaker.core.util.Causes;
import dev.circuitbreaker.core.util.Log;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A call whose outcome arrives in a {@link CompletionStage}, as the future that its caller holds. */
final class FutureCall<C, T extends @Nullable Object> extends CompletableFuture<T> {
    private final CircuitBreaker breaker;
    private final @Nullable Object trace;
    private final CallHandler<C, CompletionStage<T>> handler;
    private final C context;
    private volatile @Nullable CompletableFuture<RunningCall> place;
    private volatile @Nullable RunningCall running;
    private volatile @Nullable CompletionStage<T> source;
    private volatile @Nullable CompletionStage<T> fallbackSource;
    /** Whoever raises it, the call's end or its timeout, gives the caller the answer. */
    private final AtomicBoolean decided = new AtomicBoolean();
    /** Raised before the future ends, so that no fallback starts for a caller who has left. */
    private volatile boolean abandoned;

    FutureCall(CircuitBreaker breaker, CallHandler<C, CompletionStage<T>> handler, C context) {
        this.breaker = breaker;
        this.trace = breaker.reporter.currentTrace();
        this.handler = handler;
        this.context = context;
    }

    /** Unless it {@code waitsOnThread}, an operation that has had to wait starts on another thread. */
    @SuppressWarnings("FutureReturnValueIgnored") // The callback does not throw.
    CompletableFuture<T> start(CircuitBreaker.Call<? extends CompletionStage<T>, ?> operation, boolean waitsOnThread) {
        requireNonNull(operation, "operation");
        CompletableFuture<RunningCall> later = waitsOnThread ? null : RunningCall.startLater(breaker);
        if (later != null) {
            place = later;
            later.whenComplete((call, refusal) -> {
                if (refusal != null) {
                    fallBack(refusal, CallHandler.Cause.REFUSED);
                } else {
                    breaker.reporter.inTrace(trace, () -> run(call, operation));
                }
            });
            return this;
        }
        RunningCall call;
        try {
            call = RunningCall.start(breaker, waitsOnThread ? CallKind.BLOCKING : CallKind.NON_BLOCKING)
                    .as(CallKind.NON_BLOCKING);
        } catch (CircuitBreakerException refusal) {
            fallBack(refusal, CallHandler.Cause.REFUSED);
            return this;
        }
        return run(call, operation);
    }

    /** Until the operation gives its stage, this is a blocking call. */
    @SuppressWarnings("FutureReturnValueIgnored") // The callbacks do not throw.
    private CompletableFuture<T> run(RunningCall call, CircuitBreaker.Call<? extends CompletionStage<T>, ?> operation) {
        running = call;
        if (abandoned) {
            call.end(Ending.Known.UNRELATED);
            return this;
        }
        CompletionStage<T> stage;
        try {
            stage = present(call.callInTime(operation));
        } catch (Throwable wrapped) {
            Throwable thrown = Causes.unwrap(wrapped);
            fallBack(
                    thrown,
                    call.threw(
                            thrown, thrown == wrapped ? CallKind.BLOCKING : CallKind.NON_BLOCKING, handler, context));
            return this;
        }
        source = stage;
        if (abandoned) {
            cancel(stage);
        }
        boolean late = call.hasTimedOut();
        stage.whenComplete((value, wrapped) -> {
            if (wrapped == null) {
                call.returned(value, handler, context);
                if (decided.compareAndSet(false, true)) {
                    complete(value);
                }
                return;
            }
            Throwable thrown = late ? call.timeout(Causes.unwrap(wrapped)) : Causes.unwrap(wrapped);
            CallHandler.Cause cause = call.threw(thrown, handler, context);
            if (decided.compareAndSet(false, true)) {
                fallBack(thrown, cause);
            }
        });
        if (late) {
            timeOut(call.timeout(null));
        } else {
            call.onTimeout(this::timeOut);
        }
        return this;
    }

    private void timeOut(CallTimeoutException timeout) {
        if (decided.compareAndSet(false, true)) {
            cancel(source);
            fallBack(timeout, CallHandler.Cause.TIMED_OUT);
        }
    }

    @Override
    public boolean cancel(boolean interrupt) {
        return abandon(FutureCall::ignore, () -> super.cancel(interrupt));
    }

    /** This is how {@code orTimeout} ends a future. */
    @Override
    public boolean completeExceptionally(Throwable thrown) {
        BooleanSupplier end = () -> super.completeExceptionally(thrown);
        if (thrown instanceof TimeoutException) {
            return abandon(call -> call.fail(thrown), end);
        }
        return thrown instanceof CancellationException ? abandon(FutureCall::ignore, end) : end.getAsBoolean();
    }

    private static void ignore(RunningCall call) {
        call.end(Ending.Known.CANCELLED);
    }

    /** Counts the call before its caller can see it end, and then cancels its source. */
    private boolean abandon(Consumer<RunningCall> report, BooleanSupplier end) {
        abandoned = true;
        RunningCall call = running;
        if (call != null) {
            report.accept(call);
        }
        boolean ended = end.getAsBoolean();
        cancel(place);
        cancel(source);
        cancel(fallbackSource);
        return ended;
    }

    private static void cancel(@Nullable CompletionStage<?> stage) {
        try {
            if (stage != null) {
                stage.toCompletableFuture().cancel(true);
            }
        } catch (UnsupportedOperationException cannotBeCancelled) {
            // A stage need not offer this, and then runs to its end.
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The callback does not throw.
    private void fallBack(Throwable thrown, CallHandler.Cause cause) {
        if (abandoned) {
            return;
        }
        // The caller's dependants are not run in its trace, as they would not be without a breaker.
        CompletionStage<T> answer = breaker.reporter.inTrace(trace, () -> startFallback(thrown, cause));
        if (answer == null) {
            super.completeExceptionally(thrown);
            return;
        }
        fallbackSource = answer;
        answer.whenComplete((value, wrapped) -> {
            if (wrapped == null) {
                breaker.recordFallback();
                complete(value);
            } else {
                Throwable fresh = Causes.unwrap(wrapped);
                Causes.attach(fresh, thrown);
                super.completeExceptionally(fresh);
            }
        });
        if (abandoned) {
            cancel(answer);
        }
    }

    private @Nullable CompletionStage<T> startFallback(Throwable thrown, CallHandler.Cause cause) {
        var fallback = isDone() ? null : CallSteps.fallbackFor(handler, context, thrown, cause);
        breaker.reporter.report(breaker.machine(), trace, thrown, cause, fallback != null);
        try {
            return fallback == null ? null : present(fallback.call());
        } catch (Throwable fresh) {
            return failedFuture(fresh);
        }
    }

    private CompletionStage<T> present(@Nullable CompletionStage<T> stage) {
        return requireNonNull(
                stage, () -> Log.subject(breaker.getName(), null) + " was given null in place of a CompletionStage");
    }
}
