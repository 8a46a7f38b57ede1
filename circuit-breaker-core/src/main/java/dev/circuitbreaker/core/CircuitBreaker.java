package dev.circuitbreaker.core;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.Objects.requireNonNullElseGet;

import dev.circuitbreaker.core.rules.Classification;
import dev.circuitbreaker.core.state.Admission;
import dev.circuitbreaker.core.state.Keys;
import dev.circuitbreaker.core.state.Refusal;
import dev.circuitbreaker.core.state.StateMachine;
import dev.circuitbreaker.core.util.Log;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Stops calling a service that is failing, and finds out when it is back.
 *
 * <pre>{@code
 * CircuitBreaker breaker = CircuitBreaker.of("payment-gateway", CircuitBreakerConfig.defaults());
 * Receipt receipt = breaker.execute(() -> client.charge(order), () -> Receipt.deferred(order));
 * }</pre>
 *
 * <p>It starts <b>closed</b>, and calls go through. After {@linkplain CircuitBreakerConfig.Builder#failureThreshold
 * enough failures} it is <b>open</b>, and refuses calls at once. After {@linkplain
 * CircuitBreakerConfig.Builder#openTimeout a while} it is <b>half-open</b>, and lets {@linkplain
 * CircuitBreakerConfig.Builder#halfOpenMaxAttempts a few} probes through: {@linkplain
 * CircuitBreakerConfig.Builder#successThreshold enough successes} close it, and one failure opens it again.
 *
 * <p>An exception is a failure, unless the settings say otherwise or it is an {@link Error}, an interruption, a
 * cancellation or another breaker's refusal. An outcome affects the state only in the phase that admitted its call.
 *
 * <p>A breaker is thread-safe and meant to be shared. It starts no thread, runs each operation on its caller's thread,
 * and imposes no timeout.
 */
public final class CircuitBreaker {
    /** A wait that has changed by less is not worth a write to shared memory. */
    private static final long SAME_WAIT_NANOS = 1_000_000;

    private final StateMachine machine;
    /** Made on first use, since most names have none. */
    private volatile @Nullable Keys<CircuitBreaker> keys;
    /** The latest answer for which {@link #tryAcquire} gave null. */
    private volatile @Nullable Refusal lastRefusal;

    CircuitBreaker(StateMachine machine) {
        this.machine = machine;
    }

    /** Returns a new breaker. A name has 1 to 200 characters, and no slash, backslash, semicolon or control character. */
    public static CircuitBreaker of(String name, CircuitBreakerConfig config) {
        return CircuitBreakerFactory.builder().defaults(config).build().create(name);
    }

    /** Returns a new breaker that takes all elapsed time from {@code ticker}. */
    public static CircuitBreaker of(String name, CircuitBreakerConfig config, Ticker ticker) {
        return CircuitBreakerFactory.builder()
                .defaults(config)
                .ticker(ticker)
                .build()
                .create(name);
    }

    /** Returns the name. */
    public String getName() {
        return machine.group.name;
    }

    /** Returns the settings in force. */
    public CircuitBreakerConfig getConfig() {
        return machine.group.config();
    }

    /** Returns the state now: half-open once the wait is over, even with no traffic. Takes no slot. */
    public CircuitState getState() {
        return announced(machine.current().state);
    }

    /** Returns whether {@link #tryAcquire()} would succeed at this instant. Takes no slot. */
    public boolean canExecute() {
        return announced(machine.peek() == null);
    }

    /** Returns the state, its reason and the totals. Takes no slot. */
    public CircuitBreakerSnapshot snapshot() {
        return announced(Snapshot.of(machine));
    }

    /**
     * Makes the call, and returns its result or throws its own exception, never wrapped.
     *
     * @throws CircuitBreakerException if the breaker refuses
     */
    public <T extends @Nullable Object, X extends Throwable> T execute(Call<T, X> operation) throws X {
        return BlockingCall.run(machine, operation, Fallbacks.none(), this);
    }

    /**
     * Makes the call, or asks {@code fallback} if this breaker refuses. A fallback that takes no exception cannot know
     * whether the call was made, so it answers nothing else.
     */
    public <T extends @Nullable Object, X extends Throwable, Y extends Throwable> T execute(
            Call<T, X> operation, Call<T, Y> fallback) throws X, Y {
        return BlockingCall.run(machine, operation, Fallbacks.forRefusals(), requireNonNull(fallback, "fallback"));
    }

    /**
     * Makes the call, and asks {@code fallback} if this breaker refuses, if the call throws something that counts as a
     * failure, or if a breaker further in refuses. Any other exception reaches the caller.
     */
    public <T extends @Nullable Object, X extends Throwable, Y extends Throwable> T execute(
            Call<T, X> operation, Fallback<T, Y> fallback) throws X, Y {
        return BlockingCall.run(machine, operation, Fallbacks.forFailures(), requireNonNull(fallback, "fallback"));
    }

    /**
     * For integrations: makes the call, with a handler to choose its fallback.
     *
     * @param operation the call
     * @param handler chooses the fallback, and says what is to be judged
     * @param context what the handler needs to know of this call
     * @return the result of the call or of its fallback
     * @throws X what the call threw. A fallback's exception is thrown as it is, even a checked one
     */
    public <C, T extends @Nullable Object, X extends Throwable> T execute(
            Call<T, X> operation, CallHandler<C, T> handler, C context) throws X {
        return BlockingCall.run(machine, operation, handler, context);
    }

    /** Like {@link #execute(Call)}, for an operation with no result. */
    public <X extends Throwable> void run(Action<X> operation) throws X {
        execute(withoutResult(operation));
    }

    /** Like {@link #execute(Call, Call)}, for an operation with no result. */
    public <X extends Throwable, Y extends Throwable> void run(Action<X> operation, Action<Y> fallback) throws X, Y {
        this.<Object, X, Y>execute(withoutResult(operation), withoutResult(fallback));
    }

    /** Like {@link #execute(Call, Fallback)}, for an operation with no result. */
    public <X extends Throwable, Y extends Throwable> void run(Action<X> operation, FallbackAction<Y> fallback)
            throws X, Y {
        requireNonNull(fallback, "fallback");
        this.<Object, X, Y>execute(withoutResult(operation), cause -> {
            fallback.run(cause);
            return Classification.NO_RESULT;
        });
    }

    /**
     * Starts the call, and counts how its stage ends, unwrapped. Nothing is thrown: a refusal, or an exception from the
     * supplier, arrives as the failed future. Cancelling that future cancels the stage and counts as ignored.
     */
    public <T extends @Nullable Object> CompletableFuture<T> executeAsync(
            Supplier<? extends CompletionStage<T>> operation) {
        return executeAsync(operation::get, Fallbacks.none(), this);
    }

    /** Like {@link #executeAsync(Supplier)}, with a fallback for this breaker's refusals. */
    public <T extends @Nullable Object> CompletableFuture<T> executeAsync(
            Supplier<? extends CompletionStage<T>> operation, Supplier<? extends CompletionStage<T>> fallback) {
        requireNonNull(fallback, "fallback");
        return executeAsync(operation::get, Fallbacks.<CompletionStage<T>>forRefusals(), fallback::get);
    }

    /** Like {@link #executeAsync(Supplier)}, with a fallback for what {@link #execute(Call, Fallback)} answers. */
    public <T extends @Nullable Object> CompletableFuture<T> executeAsync(
            Supplier<? extends CompletionStage<T>> operation,
            Function<Exception, ? extends CompletionStage<T>> fallback) {
        requireNonNull(fallback, "fallback");
        return executeAsync(operation::get, Fallbacks.<CompletionStage<T>>forFailures(), fallback::apply);
    }

    /**
     * For integrations: starts the call, with a handler to choose its fallback.
     *
     * @param operation starts the call
     * @param handler chooses the fallback, and says what is to be judged
     * @param context what the handler needs to know of this call
     * @return the future of the call or of its fallback
     */
    public <C, T extends @Nullable Object> CompletableFuture<T> executeAsync(
            Call<? extends CompletionStage<T>, ?> operation, CallHandler<C, CompletionStage<T>> handler, C context) {
        return new FutureCall<>(machine, handler, context).start(operation);
    }

    /**
     * Asks to make one call, whose result you then report yourself.
     *
     * @return the permit
     * @throws CircuitBreakerException if the breaker refuses
     */
    public Permit acquire() {
        long start = machine.arrive();
        Admission admission = machine.admit(start);
        if (admission instanceof Refusal refusal) {
            throw Permit.exception(machine, refusal);
        }
        return new Permit(machine, admission, start);
    }

    /**
     * Like {@link #acquire()}, without the cost of an exception.
     *
     * @return the permit, or null if the breaker refuses
     */
    public @Nullable Permit tryAcquire() {
        long start = machine.arrive();
        Admission admission = machine.admit(start);
        if (!(admission instanceof Refusal refusal)) {
            return new Permit(machine, admission, start);
        }
        Refusal last = lastRefusal;
        if (last == null
                || last.kind != refusal.kind
                || Math.abs(last.waitNanos - refusal.waitNanos) > SAME_WAIT_NANOS) {
            lastRefusal = refusal;
        }
        return null;
    }

    /**
     * Describes the latest refusal by {@link #tryAcquire()}, on any thread. Counts nothing. {@link #acquire()} throws
     * exactly its own caller's refusal.
     *
     * @return the exception to throw
     */
    public CircuitBreakerException refusal() {
        Refusal last = lastRefusal;
        Refusal now = machine.peek();
        machine.announce();
        boolean stillTrue = now != null && (last == null || now.kind == last.kind);
        return Permit.exception(machine, requireNonNullElse(stillTrue ? now : last, Refusal.PROBING));
    }

    /** For integrations that run fallbacks themselves: counts a call that a fallback answered. */
    public void recordFallback() {
        machine.group.totals.fallbacks.increment();
    }

    /** Holds it open until {@link #forceClose()}. Forcing a name's own breaker forces its keys, present and future. */
    public void forceOpen() {
        apply(new Command(CircuitState.OPEN, null, null, null));
    }

    /** Closes it and clears its counts, but not its totals. It protects again, so failures can open it. */
    public void forceClose() {
        apply(new Command(CircuitState.CLOSED, null, null, null));
    }

    /** Keeps it open for up to 30 days, and then probes. The reason has 500 characters at most. */
    public void holdOpen(Duration duration, String reason) {
        apply(new Command(CircuitState.OPEN, requireNonNull(duration, "duration"), reason, null));
    }

    /** Keeps it closed for up to 30 days whatever fails, and then protects again. */
    public void holdClosed(Duration duration, String reason) {
        apply(new Command(CircuitState.CLOSED, requireNonNull(duration, "duration"), reason, null));
    }

    /** Forces or holds it. The log and the history say why, until when and who, even if the state does not change. */
    public void apply(Command command) {
        machine.apply(requireNonNull(command, "command"));
    }

    /**
     * Changes the settings of this name and all its keys. The state, its deadline, any hold and the totals stay; a changed
     * window starts empty.
     */
    public void reconfigure(CircuitBreakerConfig config) {
        machine.reconfigure(requireNonNull(config, "config"));
        Log.LOG.log(
                System.Logger.Level.INFO, "Circuit breaker '" + getName() + "' has new settings: " + config.toMap());
    }

    @Override
    public String toString() {
        return "CircuitBreaker[" + getName() + "]";
    }

    StateMachine machine() {
        return machine;
    }

    Keys<CircuitBreaker> keys() {
        Keys<CircuitBreaker> existing = keys;
        if (existing != null) {
            return existing;
        }
        synchronized (machine.group) {
            keys = requireNonNullElseGet(keys, () -> new Keys<>(machine, CircuitBreaker::new));
            return keys;
        }
    }

    Map<String, CircuitBreaker> keyedBreakers() {
        return keys == null ? Map.of() : keys().all();
    }

    /** A read may have noticed that time has passed, and listeners hear of that before the reader does. */
    private <T> T announced(T seen) {
        machine.announce();
        return seen;
    }

    private static <X extends Throwable> Call<Object, X> withoutResult(Action<X> action) {
        requireNonNull(action, "action");
        return () -> {
            action.run();
            return Classification.NO_RESULT;
        };
    }

    /** Code that returns a {@code T} and may throw an {@code X}. */
    @FunctionalInterface
    public interface Call<T extends @Nullable Object, X extends Throwable> {
        /** Runs it. */
        T call() throws X;
    }

    /** Code that returns nothing and may throw an {@code X}. */
    @FunctionalInterface
    public interface Action<X extends Throwable> {
        /** Runs it. */
        void run() throws X;
    }

    /** Answers in place of a call. If it throws something new, the caller gets that, with the cause as suppressed. */
    @FunctionalInterface
    public interface Fallback<T extends @Nullable Object, X extends Throwable> {
        /** Answers for the refusal or failure {@code cause}. */
        T call(Exception cause) throws X;
    }

    /** A {@link Fallback} that returns nothing. */
    @FunctionalInterface
    public interface FallbackAction<X extends Throwable> {
        /** Answers for the refusal or failure {@code cause}. */
        void run(Exception cause) throws X;
    }
}
