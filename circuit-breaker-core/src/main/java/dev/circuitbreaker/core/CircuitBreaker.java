package dev.circuitbreaker.core;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.LongAdder;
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
    /** A fallback may throw one shared exception for ever, and its list must not grow with it. */
    private static final int MAX_SUPPRESSED = 16;

    private final StateMachine machine;
    /** The name's own, kept here because each step to it shows in the cost of a call. */
    private final LongAdder successes;

    CircuitBreaker(StateMachine machine) {
        this.machine = machine;
        this.successes = machine.service.totals.successes;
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
        return machine.service.name;
    }

    /** Returns the settings in force. */
    public CircuitBreakerConfig getConfig() {
        return machine.config();
    }

    /** Returns the state now: half-open once the wait is over, even with no traffic. Takes no slot. */
    public CircuitState getState() {
        return machine.current().state();
    }

    /** Returns whether {@link #tryAcquire()} would succeed at this instant. Takes no slot. */
    public boolean canExecute() {
        return machine.peek() == null;
    }

    /** Returns the state, its reason and the totals. Takes no slot. */
    public CircuitBreakerSnapshot snapshot() {
        return Snapshot.of(machine);
    }

    /**
     * Makes the call, and returns its result or throws its own exception, never wrapped.
     *
     * @throws CircuitBreakerException if the breaker refuses
     */
    public <T extends @Nullable Object, X extends Throwable> T execute(Call<T, X> operation) throws X {
        return guard(operation, null, null);
    }

    /**
     * Makes the call, or asks {@code fallback} if this breaker refuses. A fallback that takes no exception cannot know
     * whether the call was made, so it answers nothing else.
     */
    public <T extends @Nullable Object, X extends Throwable, Y extends Throwable> T execute(
            Call<T, X> operation, Call<T, Y> fallback) throws X, Y {
        return guard(operation, requireNonNull(fallback, "fallback"), null);
    }

    /**
     * Makes the call, and asks {@code fallback} if this breaker refuses, if the call throws something that counts as a
     * failure, or if a breaker further in refuses. Any other exception reaches the caller.
     */
    public <T extends @Nullable Object, X extends Throwable, Y extends Throwable> T execute(
            Call<T, X> operation, Fallback<T, Y> fallback) throws X, Y {
        return guard(operation, null, requireNonNull(fallback, "fallback"));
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
        return new AsyncCall<T>(this).start(operation, null, false);
    }

    /** Like {@link #executeAsync(Supplier)}, with a fallback for this breaker's refusals. */
    public <T extends @Nullable Object> CompletableFuture<T> executeAsync(
            Supplier<? extends CompletionStage<T>> operation, Supplier<? extends CompletionStage<T>> fallback) {
        requireNonNull(fallback, "fallback");
        return new AsyncCall<T>(this).start(operation, unused -> fallback.get(), false);
    }

    /** Like {@link #executeAsync(Supplier)}, with a fallback for what {@link #execute(Call, Fallback)} answers. */
    public <T extends @Nullable Object> CompletableFuture<T> executeAsync(
            Supplier<? extends CompletionStage<T>> operation,
            Function<Exception, ? extends CompletionStage<T>> fallback) {
        return new AsyncCall<T>(this).start(operation, requireNonNull(fallback, "fallback"), true);
    }

    /** Asks to make one call, whose end you then report yourself. Returns null for a refusal. */
    public @Nullable Permit tryAcquire() {
        long start = machine.latest().start();
        Admission admission = machine.admit(start);
        return admission instanceof Refusal ? null : new Permit(machine, (Ticket) admission, start);
    }

    /** For integrations: returns the exception to throw after {@link #tryAcquire()} gave null. Counts nothing. */
    public CircuitBreakerException refusal() {
        return exception(requireNonNullElse(machine.peek(), Refusal.NO_SLOT));
    }

    /** For integrations that run fallbacks themselves: counts a call that a fallback answered. */
    public void recordFallback() {
        machine.service.totals.fallbacks.increment();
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
        machine.service.amend(requireNonNull(config, "config"), null);
        machine.latest();
        Announcer.LOG.log(
                System.Logger.Level.INFO, "Circuit breaker '" + getName() + "' has new settings: " + config.toMap());
    }

    @Override
    public String toString() {
        return "CircuitBreaker[" + getName() + "]";
    }

    StateMachine machine() {
        return machine;
    }

    private <T extends @Nullable Object, X extends Throwable, Y extends Throwable> T guard(
            Call<T, X> operation, @Nullable Call<T, Y> onRefusal, @Nullable Fallback<T, Y> fallback) throws X, Y {
        requireNonNull(operation, "operation");
        Closed calm = machine.calm();
        long start = calm != null ? Ticket.UNTIMED : machine.latest().start();
        Admission admission = calm != null ? calm : machine.admit(start);
        if (admission instanceof Refusal refusal) {
            if (onRefusal == null && fallback == null) {
                throw exception(refusal);
            }
            return answer(
                    exception(refusal),
                    fallback != null
                            ? fallback
                            : unused -> requireNonNull(onRefusal).call());
        }
        Ticket ticket = (Ticket) admission;
        T result;
        try {
            result = operation.call();
        } catch (Throwable thrown) {
            if (machine.threw(ticket, start, thrown) && fallback != null && thrown instanceof Exception cause) {
                return answer(cause, fallback);
            }
            throw thrown;
        }
        if (calm != null && machine.isCalm()) {
            successes.increment();
        } else {
            machine.returned(ticket, start, result);
        }
        return result;
    }

    private <T extends @Nullable Object, Y extends Throwable> T answer(Exception cause, Fallback<T, Y> fallback)
            throws Y {
        try {
            T answer = fallback.call(cause);
            recordFallback();
            return answer;
        } catch (Throwable thrown) {
            attach(thrown, cause);
            throw thrown;
        }
    }

    static void attach(Throwable fromFallback, Exception cause) {
        if (fromFallback != cause && fromFallback.getSuppressed().length < MAX_SUPPRESSED) {
            fromFallback.addSuppressed(cause);
        }
    }

    private CircuitBreakerException exception(Refusal refusal) {
        return new CircuitBreakerException(getName(), refusal);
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
