package dev.circuitbreaker.core;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.circuitbreaker.core.engine.BlockingCall;
import dev.circuitbreaker.core.engine.Body;
import dev.circuitbreaker.core.engine.Call.Style;
import dev.circuitbreaker.core.engine.Cause;
import dev.circuitbreaker.core.engine.Ending;
import dev.circuitbreaker.core.engine.FutureCall;
import dev.circuitbreaker.core.engine.Gate;
import dev.circuitbreaker.core.engine.Handle;
import dev.circuitbreaker.core.engine.Operation;
import dev.circuitbreaker.core.rules.Refusal;
import dev.circuitbreaker.core.util.Log;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Stops calls to a failing service, and lets them through again when it recovers.
 *
 * <pre>{@code
 * CircuitBreaker breaker = CircuitBreaker.of("payment-gateway", CircuitBreakerConfig.defaults());
 * Receipt receipt = breaker.execute(() -> client.charge(order), () -> Receipt.deferred(order));
 * }</pre>
 *
 * <p>With the default settings, a breaker moves through three states:
 *
 * <ul>
 * <li><b>Closed.</b> Calls go through. {@linkplain CircuitBreakerConfig.Builder#failureThreshold Enough failures} in a
 *     row open the breaker.
 * <li><b>Open.</b> Calls are refused until the {@linkplain CircuitBreakerConfig.Builder#openTimeout open timeout} has
 *     passed.
 * <li><b>Half-open.</b> {@linkplain CircuitBreakerConfig.Builder#halfOpenMaxAttempts A few} trial calls, called probes,
 *     go through. {@linkplain CircuitBreakerConfig.Builder#successThreshold Enough successes} close the breaker. One
 *     failure opens it again.
 * </ul>
 *
 * <p>By default, an exception counts as a failure. An {@link Error}, the caller's own cancellation and another
 * breaker's refusal are ignored. A call that ends after the state has changed counts in the totals, but cannot open or
 * close the breaker. The adaptive rule may still learn from how long it took.
 *
 * <p>A breaker keeps its state in memory, so a restart ends any {@linkplain #forceOpen() force} or
 * {@linkplain #holdOpen hold}.
 *
 * <p>A call nested in another, on the same thread and through the same breaker, shares the outer call's slot. The two count as
 * one call, which has failed if the outer one or the last inner one has.
 *
 * <p>A breaker is thread-safe and meant to be shared. It runs each operation on the caller's thread. It starts a thread
 * only while it has something to time: a call timeout, a waiting call, or the end of a wait that listeners are to hear of.
 */
public final class CircuitBreaker extends Handle {
    /** What an operation with no result returns, and no classifier is asked about. */
    private static final Object NO_RESULT = new Object();

    /** The latest call for which {@link #tryAcquire} gave null. */
    private volatile @Nullable Refusal lastRefusal;

    /** The breaker that this is the {@linkplain #idempotent retrying} form of, or else this. */
    private final CircuitBreaker plain;

    CircuitBreaker(Gate gate) {
        super(gate);
        this.plain = this;
    }

    private CircuitBreaker(CircuitBreaker plain) {
        super(plain.gate());
        this.plain = plain;
    }

    private Gate gate() {
        return Gate.of(plain);
    }

    /**
     * Creates a breaker.
     *
     * @param name 1 to 200 characters, with no slash, backslash, semicolon or control character
     * @param config the settings
     * @return a new, closed breaker
     * @throws IllegalArgumentException if the name is invalid
     */
    public static CircuitBreaker of(String name, CircuitBreakerConfig config) {
        return CircuitBreakerFactory.builder().defaults(config).build().create(name);
    }

    /**
     * Creates a breaker with its own time source, typically for a test.
     *
     * @param name the name, as for {@link #of(String, CircuitBreakerConfig)}
     * @param config the settings
     * @param ticker the source of elapsed time
     * @return a new, closed breaker
     * @throws IllegalArgumentException if the name is invalid
     */
    public static CircuitBreaker of(String name, CircuitBreakerConfig config, Ticker ticker) {
        return CircuitBreakerFactory.builder()
                .defaults(config)
                .ticker(ticker)
                .build()
                .create(name);
    }

    /**
     * Returns this same breaker, for calls that are safe to run again. Its {@code execute}, {@code run} and {@code executeAsync} retry a
     * failure, up to {@linkplain CircuitBreakerConfig.Builder#maxAttempts a few tries} and within a budget that successes fill. The
     * caller, or its fallback, gets the last failure.
     *
     * <p>Blocking tries stay on the caller's thread, while a future's later tries start on another. A {@link Permit} is never retried.
     *
     * @return a breaker with the same state, settings and totals
     */
    public CircuitBreaker idempotent() {
        return retries() ? this : new CircuitBreaker(this);
    }

    private boolean retries() {
        return plain != this;
    }

    /** {@return the name} */
    public String getName() {
        return gate().service().name();
    }

    /** {@return the settings in force} */
    public CircuitBreakerConfig getConfig() {
        return gate().service().config();
    }

    /** {@return the current state} An open breaker becomes half-open when its wait is over, even with no traffic. */
    public CircuitState getState() {
        return announced(gate().state());
    }

    /**
     * {@return whether a call would be permitted right now} This reserves nothing, so the next call may still be
     * refused.
     */
    public boolean canExecute() {
        return announced(gate().peek() == null);
    }

    /** {@return an immutable view of the current state, its reason and the call totals} */
    public CircuitBreakerSnapshot snapshot() {
        return announced(gate().snapshot());
    }

    /**
     * Runs an operation through this breaker.
     *
     * @param operation the call to protect
     * @return the operation's result
     * @throws X if the operation throws it; it is never wrapped
     * @throws CircuitBreakerException if the breaker refuses the call
     */
    public <T extends @Nullable Object, X extends Throwable> T execute(Call<T, X> operation) throws X {
        return BlockingCall.run(gate(), new Plain<>(retries(), operation, null, null));
    }

    /**
     * Runs an operation, or a fallback if this breaker refuses the call. To handle failures too, use
     * {@link #execute(Call, Fallback)}.
     *
     * @param operation the call to protect
     * @param fallback supplies the result of a refused call
     * @return the result of the operation or the fallback
     * @throws X if the operation throws it; it is never wrapped
     * @throws Y if the fallback throws it
     */
    public <T extends @Nullable Object, X extends Throwable, Y extends Throwable> T execute(
            Call<T, X> operation, Call<T, Y> fallback) throws X, Y {
        return BlockingCall.run(gate(), new Plain<>(retries(), operation, requireNonNull(fallback, "fallback"), null));
    }

    /**
     * Runs an operation, and a fallback if the call is refused or fails.
     *
     * <p>The fallback handles refusals by this breaker or a nested one, and exceptions that count as failures. Any
     * other exception reaches the caller.
     *
     * @param operation the call to protect
     * @param fallback receives the exception and supplies the result
     * @return the result of the operation or the fallback
     * @throws X if the operation throws it; it is never wrapped
     * @throws Y if the fallback throws it
     */
    public <T extends @Nullable Object, X extends Throwable, Y extends Throwable> T execute(
            Call<T, X> operation, Fallback<T, Y> fallback) throws X, Y {
        return BlockingCall.run(gate(), new Plain<>(retries(), operation, null, requireNonNull(fallback, "fallback")));
    }

    /**
     * Runs an operation that has no result.
     *
     * @param operation the call to protect
     * @throws X if the operation throws it; it is never wrapped
     * @throws CircuitBreakerException if the breaker refuses the call
     */
    public <X extends Throwable> void run(Action<X> operation) throws X {
        execute(withoutResult(operation));
    }

    /**
     * Runs an operation that has no result, or a fallback if this breaker refuses the call.
     *
     * @param operation the call to protect
     * @param fallback runs in place of a refused call
     * @throws X if the operation throws it; it is never wrapped
     * @throws Y if the fallback throws it
     */
    public <X extends Throwable, Y extends Throwable> void run(Action<X> operation, Action<Y> fallback) throws X, Y {
        this.<Object, X, Y>execute(withoutResult(operation), withoutResult(fallback));
    }

    /**
     * Runs an operation that has no result, and a fallback if the call is refused or fails.
     *
     * @param operation the call to protect
     * @param fallback receives the same exceptions as in {@link #execute(Call, Fallback)}
     * @throws X if the operation throws it; it is never wrapped
     * @throws Y if the fallback throws it
     */
    public <X extends Throwable, Y extends Throwable> void run(Action<X> operation, FallbackAction<Y> fallback)
            throws X, Y {
        requireNonNull(fallback, "fallback");
        this.<Object, X, Y>execute(withoutResult(operation), cause -> {
            fallback.run(cause);
            return NO_RESULT;
        });
    }

    /**
     * Starts an asynchronous operation, and records its outcome when its stage completes.
     *
     * <p>A refusal, or an exception from the supplier, fails the returned future and is not thrown.
     *
     * <p>If you cancel or complete the returned future yourself, the call is ignored. If you end it through
     * {@link CompletableFuture#orTimeout orTimeout} or {@link CompletableFuture#completeOnTimeout completeOnTimeout}, the call is a
     * failure. Either way the operation's stage is cancelled, if it supports that.
     *
     * <p>An operation that has had to wait for a permit starts on another thread, without this one's thread-local values.
     *
     * @param operation starts the call
     * @return a future of the operation's result
     */
    public <T extends @Nullable Object> CompletableFuture<T> executeAsync(
            Supplier<? extends CompletionStage<T>> operation) {
        return FutureCall.start(gate(), new Plain<CompletionStage<T>>(retries(), operation::get, null, null), false);
    }

    /**
     * Starts an asynchronous operation, or a fallback if this breaker refuses the call.
     *
     * @param operation starts the call
     * @param fallback supplies the result of a refused call
     * @return a future of the result of the operation or the fallback
     * @see #executeAsync(Supplier)
     */
    public <T extends @Nullable Object> CompletableFuture<T> executeAsync(
            Supplier<? extends CompletionStage<T>> operation, Supplier<? extends CompletionStage<T>> fallback) {
        requireNonNull(fallback, "fallback");
        return FutureCall.start(
                gate(), new Plain<CompletionStage<T>>(retries(), operation::get, fallback::get, null), false);
    }

    /**
     * Starts an asynchronous operation, and a fallback if the call is refused or fails.
     *
     * @param operation starts the call
     * @param fallback receives the same exceptions as in {@link #execute(Call, Fallback)}
     * @return a future of the result of the operation or the fallback
     * @see #executeAsync(Supplier)
     */
    public <T extends @Nullable Object> CompletableFuture<T> executeAsync(
            Supplier<? extends CompletionStage<T>> operation,
            Function<Exception, ? extends CompletionStage<T>> fallback) {
        requireNonNull(fallback, "fallback");
        return FutureCall.start(
                gate(), new Plain<CompletionStage<T>>(retries(), operation::get, null, fallback::apply), false);
    }

    /**
     * Acquires permission to make one call. Report the call's result on the permit exactly once.
     *
     * @return the permit
     * @throws CircuitBreakerException if the breaker refuses the call
     */
    public Permit acquire() {
        var call = gate().enter(Style.PERMIT);
        if (call.isRefused()) {
            throw call.refusal();
        }
        return new Permit(call);
    }

    /**
     * Acquires permission to make one call, without waiting, and without throwing if it is refused.
     *
     * @return the permit, or null if the breaker refuses the call
     */
    public @Nullable Permit tryAcquire() {
        var call = gate().tryEnter(Style.PERMIT);
        if (!call.isRefused()) {
            return new Permit(call);
        }
        lastRefusal = call.refusedBy();
        return null;
    }

    /**
     * Creates an exception for the latest refusal by {@link #tryAcquire()}. This changes no count.
     *
     * <p>That refusal may have been another thread's. Use {@link #acquire()} to get the exact refusal of your own call.
     *
     * @return the exception to throw
     */
    public CircuitBreakerException refusal() {
        Refusal last = lastRefusal;
        Refusal now = gate().peek();
        gate().announce();
        boolean stillTrue = now != null && (last == null || now.kind() == last.kind());
        return gate().exception(requireNonNullElse(stillTrue ? now : last, Refusal.PROBING));
    }

    /** Counts a call that a fallback answered. Intended for integrations that run fallbacks themselves. */
    public void recordFallback() {
        gate().service().countFallback();
    }

    /**
     * Opens the breaker until the next command, such as {@link #forceClose()}. On a name's own breaker, this also opens
     * all its keys, including those created later.
     */
    public void forceOpen() {
        apply(new Command(CircuitState.OPEN, null, null, null));
    }

    /**
     * Closes the breaker and ends any hold. Failures are counted afresh and can open it again. The totals are kept.
     */
    public void forceClose() {
        apply(new Command(CircuitState.CLOSED, null, null, null));
    }

    /**
     * Holds the breaker open for a time, after which it becomes half-open.
     *
     * @param duration a positive duration, at most 30 days
     * @param reason an explanation, at most 500 characters
     * @throws IllegalArgumentException if the duration is out of range or the reason is too long
     */
    public void holdOpen(Duration duration, String reason) {
        apply(new Command(CircuitState.OPEN, requireNonNull(duration, "duration"), reason, null));
    }

    /**
     * Holds the breaker closed for a time, even if calls fail. Afterwards, failures can open it again.
     *
     * @param duration a positive duration, at most 30 days
     * @param reason an explanation, at most 500 characters
     * @throws IllegalArgumentException if the duration is out of range or the reason is too long
     */
    public void holdClosed(Duration duration, String reason) {
        apply(new Command(CircuitState.CLOSED, requireNonNull(duration, "duration"), reason, null));
    }

    /**
     * Applies an operator's command. It is recorded in the log and the history, even if the state does not change.
     *
     * @param command the state to force, with an optional duration, reason and author
     */
    public void apply(Command command) {
        gate().apply(requireNonNull(command, "command"));
    }

    /**
     * Replaces the settings of this name and all its keys. The state, its deadline, any hold and the totals are kept.
     * If the window changes, it starts empty.
     *
     * @param config the new settings
     */
    public void reconfigure(CircuitBreakerConfig config) {
        gate().service().reconfigure(requireNonNull(config, "config"));
        Log.LOG.log(
                System.Logger.Level.INFO, "Circuit breaker '" + getName() + "' has new settings: " + config.toMap());
    }

    @Override
    public String toString() {
        return "CircuitBreaker[" + getName() + "]";
    }

    /** A read may have noticed that time has passed, and listeners hear of that before the reader does. */
    private <T extends @Nullable Object> T announced(T seen) {
        gate().announce();
        return seen;
    }

    static <X extends Throwable> Call<Object, X> withoutResult(Action<X> action) {
        requireNonNull(action, "action");
        return () -> {
            action.run();
            return NO_RESULT;
        };
    }

    /** An operation with at most one of the two kinds of fallback. */
    private record Plain<T extends @Nullable Object>(
            boolean isIdempotent,
            Call<T, ?> body,
            @Nullable Call<T, ?> onRefusal,
            @Nullable Fallback<T, ?> onFailure) implements Operation<T> {
        Plain {
            requireNonNull(body, "operation");
        }

        @Override
        public T call() throws Throwable {
            return body.call();
        }

        @Override
        public Ending endingOf(@Nullable Object value) {
            return value == NO_RESULT ? Ending.Known.SUCCEEDED : new Ending.Returned(value);
        }

        @Override
        public @Nullable Body<T> fallbackFor(Throwable thrown, Cause cause) {
            if (onFailure != null && cause.needsFallback() && thrown instanceof Exception exception) {
                return () -> onFailure.call(exception);
            }
            return onRefusal != null && cause == Cause.REFUSED ? onRefusal::call : null;
        }
    }

    /**
     * An operation that returns a result.
     *
     * @param <T> the type of the result
     * @param <X> the type of exception it may throw
     */
    @FunctionalInterface
    public interface Call<T extends @Nullable Object, X extends Throwable> {
        /**
         * Runs the operation.
         *
         * @return the result
         * @throws X if the operation fails
         */
        T call() throws X;
    }

    /**
     * An operation that has no result.
     *
     * @param <X> the type of exception it may throw
     */
    @FunctionalInterface
    public interface Action<X extends Throwable> {
        /**
         * Runs the operation.
         *
         * @throws X if the operation fails
         */
        void run() throws X;
    }

    /**
     * Supplies the result of a call that was refused or failed. If it throws a new exception, the caller gets that one,
     * with the original attached as suppressed.
     *
     * @param <T> the type of the result
     * @param <X> the type of exception it may throw
     */
    @FunctionalInterface
    public interface Fallback<T extends @Nullable Object, X extends Throwable> {
        /**
         * Supplies a result in place of the call's.
         *
         * @param cause the refusal or failure
         * @return the result for the caller
         * @throws X if the fallback fails
         */
        T call(Exception cause) throws X;
    }

    /** A {@link Fallback} that returns nothing. */
    @FunctionalInterface
    public interface FallbackAction<X extends Throwable> {
        /**
         * Handles a call that was refused or failed.
         *
         * @param cause the refusal or failure
         * @throws X if the fallback fails
         */
        void run(Exception cause) throws X;
    }
}
