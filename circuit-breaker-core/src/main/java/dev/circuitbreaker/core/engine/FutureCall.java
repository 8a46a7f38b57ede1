package dev.circuitbreaker.core.engine;

import static java.util.Objects.requireNonNull;

import dev.circuitbreaker.core.util.Causes;
import dev.circuitbreaker.core.util.Log;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Drives a call whose outcome arrives in a stage. It is the future that the caller holds, and a caller who completes that in any
 * way has left the call.
 */
@SuppressWarnings("FutureReturnValueIgnored") // The callbacks do not throw.
public final class FutureCall<T extends @Nullable Object> extends CompletableFuture<T> {
    private final Gate gate;
    private final Operation<CompletionStage<T>> operation;
    private final @Nullable Object trace = Host.current.currentTrace();
    private final @Nullable Attempts attempts;

    /** Runs a later try with the caller's context. */
    private final Executor context;

    /** The latest try. */
    private volatile Call latest;

    /** The body's stage, and then the fallback's. */
    private volatile @Nullable CompletionStage<T> source;
    /** Raised before the future ends, so that nothing more starts for a caller who has left. */
    private volatile boolean abandoned;
    /** Has the value that {@link #completeOnTimeout} was given. */
    private volatile Ending.@Nullable Returned valueAtTimeout;

    private FutureCall(Gate gate, Operation<CompletionStage<T>> operation, boolean waitsOnThread) {
        this.gate = gate;
        this.operation = operation;
        this.attempts = Attempts.of(operation, null);
        this.context = attempts == null ? Runnable::run : Host.current.captureContext();
        this.latest = waitsOnThread ? gate.enter(Call.Style.ASYNC, attempts) : gate.enterLater(null, attempts);
    }

    /** Unless it {@code waitsOnThread}, an operation that has had to wait starts on another thread. */
    public static <T extends @Nullable Object> CompletableFuture<T> start(
            Gate gate, Operation<CompletionStage<T>> operation, boolean waitsOnThread) {
        FutureCall<T> future = new FutureCall<>(gate, operation, waitsOnThread);
        future.latest.whenAnswered(future::begin);
        return future;
    }

    /** Until the operation gives its stage, this is a blocking call. */
    private void begin() {
        Call call = latest;
        if (call.isRefused()) {
            fallBack(call.refusal(), Cause.REFUSED);
            return;
        }
        CompletionStage<T> stage;
        try {
            stage = present(Fallbacks.inTrace(trace, () -> runBody(call)));
        } catch (Throwable wrapped) {
            Throwable thrown = Causes.unwrap(wrapped);
            Cause cause = call.threw(thrown, operation, thrown == wrapped ? Call.Style.BLOCKING : Call.Style.ASYNC);
            retryOr(call, null, thrown, () -> fallBack(thrown, cause));
            return;
        }
        boolean late = call.hasTimedOut();
        // Whoever raises it, the try's end or its timeout, decides what comes next.
        AtomicBoolean decided = new AtomicBoolean();
        follow(stage, (value, failure) -> {
            if (failure == null) {
                call.returned(value, operation);
                if (decided.compareAndSet(false, true)) {
                    if (call.hasTimedOut()) {
                        stopTrying();
                    }
                    retryOr(call, value, null, () -> super.complete(value));
                }
                return;
            }
            Throwable thrown = late ? call.timeout(failure) : failure;
            Cause cause = call.threw(thrown, operation);
            if (decided.compareAndSet(false, true)) {
                retryOr(call, null, thrown, () -> fallBack(thrown, cause));
            }
        });
        if (!decided.get()) {
            call.onTimeout(() -> {
                if (decided.compareAndSet(false, true)) {
                    cancel(stage);
                    retryOr(call, null, null, () -> fallBack(call.timeout(null), Cause.TIMED_OUT));
                }
            });
        }
    }

    private CompletionStage<T> runBody(Call call) {
        try {
            return call.run(operation);
        } catch (Throwable thrown) {
            throw BlockingCall.rethrow(thrown);
        }
    }

    private void follow(CompletionStage<T> stage, BiConsumer<T, @Nullable Throwable> onEnd) {
        source = stage;
        if (abandoned) {
            cancel(stage);
        }
        stage.whenComplete((value, wrapped) -> onEnd.accept(value, wrapped == null ? null : Causes.unwrap(wrapped)));
    }

    /** Goes on to the next try if there is one, and otherwise gives the caller what this one has brought. */
    private void retryOr(Call call, @Nullable Object badValue, @Nullable Throwable thrown, Runnable finish) {
        Attempts tries = attempts;
        if (tries == null || !tries.goOnAfter(call, thrown, null)) {
            finish.run();
            return;
        }
        tries.afterPause(
                call,
                () -> context.execute(() -> {
                    Call next = tries.next(call, trace);
                    if (next == null) {
                        if (abandoned) {
                            operation.discard(badValue);
                        }
                        finish.run();
                        return;
                    }
                    latest = next;
                    operation.discard(badValue);
                    if (abandoned) {
                        next.end(Ending.Known.CANCELLED);
                    } else {
                        begin();
                    }
                }));
    }

    private void stopTrying() {
        if (attempts != null) {
            attempts.stop(latest);
        }
    }

    private void fallBack(Throwable thrown, Cause cause) {
        if (abandoned) {
            return;
        }
        // Only the fallback runs in the caller's trace. What depends on the future would not without a breaker.
        CompletionStage<T> answer = Fallbacks.inTrace(trace, () -> startFallback(thrown, cause));
        if (answer == null) {
            super.completeExceptionally(thrown);
            return;
        }
        follow(answer, (value, failure) -> {
            if (failure == null) {
                Fallbacks.answered(gate, thrown, trace);
                super.complete(value);
            } else {
                super.completeExceptionally(Fallbacks.failed(failure, thrown));
            }
        });
    }

    private @Nullable CompletionStage<T> startFallback(Throwable thrown, Cause cause) {
        try {
            Body<? extends CompletionStage<T>> fallback = Fallbacks.choose(latest, operation, thrown, cause, trace);
            return fallback == null ? null : present(fallback.call());
        } catch (Throwable fresh) {
            return failedFuture(fresh);
        }
    }

    private CompletionStage<T> present(@Nullable CompletionStage<T> stage) {
        return requireNonNull(
                stage, () -> Log.subject(gate.service.name, null) + " was given null in place of a CompletionStage");
    }

    @Override
    public boolean cancel(boolean interrupt) {
        return leave(false, () -> super.cancel(interrupt));
    }

    /** {@code orTimeout} comes through here. */
    @Override
    public boolean completeExceptionally(Throwable thrown) {
        requireNonNull(thrown);
        return leave(thrown instanceof TimeoutException, () -> super.completeExceptionally(thrown));
    }

    @Override
    public boolean complete(T value) {
        Ending.Returned atTimeout = valueAtTimeout;
        return leave(atTimeout != null && atTimeout.value() == value, () -> super.complete(value));
    }

    @Override
    public CompletableFuture<T> completeOnTimeout(T value, long timeout, TimeUnit unit) {
        valueAtTimeout = new Ending.Returned(value);
        return super.completeOnTimeout(value, timeout, unit);
    }

    @Override
    public CompletableFuture<T> completeAsync(Supplier<? extends T> supplier, Executor executor) {
        super.completeAsync(supplier, executor).whenComplete((value, thrown) -> leave(false, () -> true));
        return this;
    }

    @Override
    public void obtrudeValue(T value) {
        leave(false, () -> true);
        super.obtrudeValue(value);
    }

    @Override
    public void obtrudeException(Throwable thrown) {
        leave(false, () -> true);
        super.obtrudeException(thrown);
    }

    /** Counts the call before its caller can see it end, and then cancels its source. A caller's timeout is a failure. */
    private boolean leave(boolean timedOut, BooleanSupplier end) {
        abandoned = true;
        stopTrying();
        latest.end(timedOut ? new Ending.Failed(new TimeoutException()) : Ending.Known.CANCELLED);
        boolean ended = end.getAsBoolean();
        cancel(source);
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
}
