package dev.circuitbreaker.spring.fleet;

import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/** Redis can hang, so it gets threads of its own, and every wait has a limit. */
final class Threads {
    private Threads() {}

    static ThreadFactory daemons(String job) {
        CustomizableThreadFactory threads = new CustomizableThreadFactory("circuit-breaker-fleet-" + job + "-");
        threads.setDaemon(true);
        return threads;
    }

    /** Returns the result, or nothing if it is late or this thread is interrupted. The work goes on either way. */
    static <T> Optional<T> await(Future<T> work, Duration patience) {
        try {
            return Optional.ofNullable(work.get(patience.toNanos(), TimeUnit.NANOSECONDS));
        } catch (ExecutionException failed) {
            throw new CompletionException(failed.getCause());
        } catch (InterruptedException stopping) {
            Thread.currentThread().interrupt();
            return Optional.empty();
        } catch (TimeoutException late) {
            return Optional.empty();
        }
    }

    static void stop(ExecutorService threads) {
        threads.shutdownNow();
        try {
            threads.awaitTermination(1, TimeUnit.SECONDS);
        } catch (InterruptedException hurried) {
            Thread.currentThread().interrupt();
        }
    }
}
