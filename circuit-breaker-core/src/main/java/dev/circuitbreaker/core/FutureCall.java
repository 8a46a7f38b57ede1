package dev.circuitbreaker.core;

import static java.util.Objects.requireNonNull;

import dev.circuitbreaker.core.state.Admission;
import dev.circuitbreaker.core.state.Refusal;
import dev.circuitbreaker.core.state.StateMachine;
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
    private volatile @Nullable Permit permit;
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

    CompletableFuture<T> start(CircuitBreaker.Call<? extends CompletionStage<T>, ?> operation) {
        requireNonNull(operation, "operation");
        StateMachine machine = breaker.machine();
        long start = machine.arrive();
        Admission admission = machine.admit(start);
        if (admission instanceof Refusal refusal) {
            fallBack(CallSteps.exception(machine, refusal), CallHandler.Cause.REFUSED);
            return this;
        }
        Permit granted = new Permit(machine, admission, admission.begin(start));
        permit = granted;
        granted.onTimeout(timeout -> {
            if (decided.compareAndSet(false, true)) {
                cancel(source);
                fallBack(timeout, CallHandler.Cause.TIMED_OUT);
            }
        });
        source = follow(
                () -> granted.call(operation),
                value -> {
                    granted.returned(value, handler, context);
                    if (decided.compareAndSet(false, true)) {
                        complete(value);
                    }
                },
                thrown -> {
                    CallHandler.Cause cause = granted.threw(thrown, handler, context);
                    if (decided.compareAndSet(false, true)) {
                        fallBack(thrown, cause);
                    }
                });
        if (granted.hasTimedOut()) {
            // The time may have run out before the operation gave its stage.
            cancel(source);
        }
        return this;
    }

    @Override
    public boolean cancel(boolean interrupt) {
        return abandon(Permit::ignore, () -> super.cancel(interrupt));
    }

    /** This is how {@code orTimeout} ends a future. */
    @Override
    public boolean completeExceptionally(Throwable thrown) {
        BooleanSupplier end = () -> super.completeExceptionally(thrown);
        if (thrown instanceof TimeoutException) {
            return abandon(granted -> granted.failure(thrown), end);
        }
        return thrown instanceof CancellationException ? abandon(Permit::ignore, end) : end.getAsBoolean();
    }

    /** Counts the call before its caller can see it end, and then cancels its source. */
    private boolean abandon(Consumer<Permit> report, BooleanSupplier end) {
        abandoned = true;
        Permit granted = permit;
        if (granted != null) {
            report.accept(granted);
        }
        boolean ended = end.getAsBoolean();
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

    private void fallBack(Throwable thrown, CallHandler.Cause cause) {
        if (abandoned) {
            return;
        }
        var fallback = isDone() ? null : handler.fallbackFor(context, thrown, cause);
        breaker.reporter.report(breaker.machine(), trace, thrown, cause, fallback != null);
        if (fallback == null) {
            super.completeExceptionally(thrown);
            return;
        }
        fallbackSource = follow(
                fallback,
                value -> {
                    breaker.recordFallback();
                    complete(value);
                },
                fresh -> {
                    Causes.attach(fresh, thrown);
                    super.completeExceptionally(fresh);
                });
        if (abandoned) {
            cancel(fallbackSource);
        }
    }

    /** Starts a stage, and passes its end on. Returns null if it did not start. */
    @SuppressWarnings("FutureReturnValueIgnored") // The callbacks do not throw.
    private @Nullable CompletionStage<T> follow(
            CircuitBreaker.Call<? extends CompletionStage<T>, ?> starter,
            Consumer<T> onValue,
            Consumer<Throwable> onError) {
        try {
            CompletionStage<T> stage = requireNonNull(
                    starter.call(),
                    () -> Log.subject(breaker.getName(), null) + " was given null in place of a CompletionStage");

            stage.whenComplete((value, thrown) -> {
                if (thrown == null) {
                    onValue.accept(value);
                } else {
                    onError.accept(Causes.unwrap(thrown));
                }
            });
            return stage;
        } catch (Throwable thrown) {
            onError.accept(Causes.unwrap(thrown));
            return null;
        }
    }
}
