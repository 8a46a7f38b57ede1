package dev.circuitbreaker.core;

import dev.circuitbreaker.core.rules.Classification;
import dev.circuitbreaker.core.state.Exemption;
import dev.circuitbreaker.core.util.Causes;
import dev.circuitbreaker.core.util.Checks;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Internal. What the Spring Boot starter needs of core, and applications do not. It may change in any release. */
public final class Integration {
    private Integration() {}

    /** Runs a blocking call. Whatever it or its fallback throws comes out unwrapped, even if it is checked. */
    public static <C, T extends @Nullable Object, X extends Throwable> T execute(
            CircuitBreaker breaker, CircuitBreaker.Call<T, X> operation, CallHandler<C, T> handler, C context)
            throws X {
        return BlockingCall.run(breaker, operation, handler, context);
    }

    /** Does the same for a context that is itself the operation. */
    public static <C, T extends @Nullable Object> T run(
            CircuitBreaker breaker, C context, CallHandler.Runner<C, T> runner, CallHandler<C, T> handler) {
        return BlockingCall.run(breaker, context, runner, handler, context);
    }

    /**
     * Starts a call whose outcome is how its stage ends. Background work, and a call that {@code hasOwnThread}, wait on this
     * thread, so that the operation keeps its tenant and its identity.
     */
    public static <C, T extends @Nullable Object> CompletableFuture<T> executeAsync(
            CircuitBreaker breaker,
            CircuitBreaker.Call<? extends CompletionStage<T>, ?> operation,
            CallHandler<C, CompletionStage<T>> handler,
            C context,
            boolean hasOwnThread) {
        return new FutureCall<>(breaker, handler, context)
                .start(operation, hasOwnThread || BackgroundRun.current() != null);
    }

    /** Shows a call that had no result in its trace, or with null in this thread's, and logs any fallback. Counts nothing. */
    public static void traceAndLog(
            CircuitBreaker breaker,
            @Nullable Object trace,
            Throwable thrown,
            CallHandler.Cause cause,
            boolean fallback) {
        Reporter reporter = breaker.reporter;
        reporter.report(breaker.machine(), trace != null ? trace : reporter.currentTrace(), thrown, cause, fallback);
    }

    /** Returns the handler's fallback, unless what was thrown has to reach background work. */
    public static <C, R extends @Nullable Object> CircuitBreaker.@Nullable Call<? extends R, ?> fallbackFor(
            CallHandler<C, R> handler, C context, Throwable thrown, CallHandler.Cause cause) {
        return CallSteps.fallbackFor(handler, context, thrown, cause);
    }

    /** Says how to tell the threads on which no call may wait, and those on which only a non-blocking one may. */
    public static void neverWait(BooleanSupplier holdsTransaction, BooleanSupplier isEventLoop) {
        Entrance.holdsTransaction = holdsTransaction;
        Entrance.isEventLoop = isEventLoop;
    }

    /** Ends what was begun on this thread. */
    public interface Scope extends AutoCloseable {
        @Override
        void close();
    }

    /** Until the scope ends, a call on this thread that would be refused is made uncounted, if {@code applies} says so then. */
    public static Scope exempt(BooleanSupplier applies) {
        BooleanSupplier outer = Exemption.swap(applies);
        return () -> Exemption.swap(outer);
    }

    /** Says how to tell that the application's own client has gone. Such calls are ignored. */
    public static void ignoreHangUps(Predicate<Throwable> isHangUp) {
        Classification.isHangUp = isHangUp;
    }

    /** Runs code in a trace, if there is one, on what may be another thread than the caller's. */
    public static <T extends @Nullable Object> T inTrace(
            CircuitBreaker breaker, @Nullable Object trace, Supplier<T> code) {
        return breaker.reporter.inTrace(trace, code);
    }

    /** Returns whether this thread is inside a call that is interrupted at its timeout. */
    public static boolean mayBeInterrupted() {
        return Interruption.isPossible();
    }

    /** Returns whether that timeout has come. */
    public static boolean wasInterrupted() {
        return Interruption.isInForce();
    }

    /** Withdraws the interrupts of the calls that this thread is inside, until the same holder resumes them. */
    public static void holdInterrupts(Object holder) {
        Interruption.changeHolder(null, holder);
    }

    /** Ends what {@link #holdInterrupts} began, if anything. */
    public static void resumeInterrupts(Object holder) {
        Interruption.changeHolder(holder, null);
    }

    /** Returns a key's breaker as the registry does, for a caller that has the name's own already. */
    public static CircuitBreaker forKey(CircuitBreaker own, @Nullable String key) {
        return own.forKey(key);
    }

    /** Returns the name if a breaker may have it, or else throws an {@link IllegalArgumentException} that says why not. */
    public static String checkName(String name) {
        return Checks.name(name);
    }

    /** Attaches the exception that a fallback was answering to the one that it threw. */
    public static void attach(Throwable fromFallback, Throwable answered) {
        Causes.attach(fromFallback, answered);
    }

    /** Sets what marks the traces of the factory's breakers. */
    public static void observe(CircuitBreakerFactory.Builder factory, CallObserver observer) {
        factory.observer(observer);
    }

    /** Cancels the alarms that are set for listeners, so that an application that has stopped leaves no thread. */
    public static void stop(CircuitBreakerRegistry registry) {
        for (CircuitBreaker breaker : registry.getAll()) {
            breaker.machine().group.stopped = true;
            breaker.machine().cancelWakeUp();
            registry.getKeys(breaker.getName())
                    .values()
                    .forEach(key -> key.machine().cancelWakeUp());
        }
    }

    /** Makes each breaker as new, between tests. References to the breakers of names stay valid. */
    public static void renewAll(CircuitBreakerRegistry registry) {
        registry.renewAll();
    }
}
