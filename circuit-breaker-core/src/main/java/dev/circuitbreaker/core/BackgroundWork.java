package dev.circuitbreaker.core;

import static java.util.Objects.requireNonNull;

import dev.circuitbreaker.core.engine.Shutdown;
import dev.circuitbreaker.core.engine.Work;
import dev.circuitbreaker.core.util.Checks;
import dev.circuitbreaker.core.util.Nanos;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Runs work that would rather wait than be refused, such as a batch or a message listener.
 *
 * <pre>{@code
 * BackgroundWork export = BackgroundWork.waitingUpTo(Duration.ofMinutes(4)).repeating();
 * orders.forEach(order -> export.run(() -> breaker.run(() -> client.send(order))));
 * }</pre>
 *
 * <p>While the work runs, each protected call on its thread waits for a permit where it would have been refused, and gives
 * way to other calls. An interrupt ends the wait with an exception that no fallback answers. This
 * object is immutable, and meant to be shared.
 */
public final class BackgroundWork {
    private final Work work;

    private BackgroundWork(Work work) {
        this.work = work;
    }

    /**
     * Describes work whose calls wait.
     *
     * @param longest how long a call waits before it is refused as usual; positive
     * @return the description
     * @throws IllegalArgumentException if the duration is not positive
     */
    public static BackgroundWork waitingUpTo(Duration longest) {
        return new BackgroundWork(new Work(Nanos.of(Checks.positive("wait", longest)), false, new Shutdown()));
    }

    /**
     * Declares the work safe to run again. If it ends in a refusal, or in what a breaker counted as a failure, it pauses, waits
     * for that breaker and runs again, until the longest wait has passed since its first try. Work that keeps getting errors
     * while other calls succeed is given up after five tries. No fallback answers a failure or a refusal inside it. If it
     * returns a future, its thread waits for that.
     *
     * @return a description that repeats
     */
    public BackgroundWork repeating() {
        return new BackgroundWork(work.repeating());
    }

    /**
     * Runs work on this thread.
     *
     * @param work the work
     * @return its result
     * @throws X if its last try throws it; it is never wrapped
     */
    public <T extends @Nullable Object, X extends Throwable> T execute(CircuitBreaker.Call<T, X> work) throws X {
        return this.work.run(requireNonNull(work, "work")::call);
    }

    /**
     * Runs work that has no result.
     *
     * @param work the work
     * @throws X if its last try throws it; it is never wrapped
     */
    public <X extends Throwable> void run(CircuitBreaker.Action<X> work) throws X {
        execute(CircuitBreaker.withoutResult(work));
    }
}
