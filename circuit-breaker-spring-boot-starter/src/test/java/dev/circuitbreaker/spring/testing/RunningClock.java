package dev.circuitbreaker.spring.testing;

import java.time.Duration;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** Keeps an application's fake clock moving, so that the pauses of reactive retries end. */
public final class RunningClock implements AutoCloseable {
    private final ScheduledExecutorService thread = Executors.newSingleThreadScheduledExecutor();

    public RunningClock(App app) {
        var unused = thread.scheduleWithFixedDelay(
                () -> app.clock.advance(Duration.ofMillis(10)), 0, 2, TimeUnit.MILLISECONDS);
    }

    @Override
    public void close() {
        thread.shutdownNow();
    }
}
