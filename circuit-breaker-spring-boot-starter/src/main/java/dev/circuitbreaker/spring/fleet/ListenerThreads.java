package dev.circuitbreaker.spring.fleet;

import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/**
 * Runs steps that may announce a change, and so call listeners, on other threads. A listener that blocks then holds no
 * lock of the fleet's and does not stop its polling. It keeps one thread for each name at most, since a name's
 * announcements are delivered by one thread at a time.
 */
final class ListenerThreads implements AutoCloseable {
    private static final long PATIENCE_MILLIS = 250;

    private final ThreadPoolExecutor threads = new ThreadPoolExecutor(
            0,
            Integer.MAX_VALUE,
            5,
            TimeUnit.SECONDS,
            new SynchronousQueue<>(),
            Store.daemons("circuit-breaker-fleet-listener-"),
            (late, closed) -> late.run());

    /** Returns the step's result, or nothing if it is still running after a moment. */
    <T> Optional<T> run(Callable<T> step) {
        try {
            return Optional.ofNullable(threads.submit(step).get(PATIENCE_MILLIS, TimeUnit.MILLISECONDS));
        } catch (ExecutionException broken) {
            throw new IllegalStateException(broken.getCause());
        } catch (InterruptedException stopping) {
            Thread.currentThread().interrupt();
            return Optional.empty();
        } catch (TimeoutException blocked) {
            return Optional.empty();
        }
    }

    @Override
    public void close() {
        Store.stop(threads);
    }
}
