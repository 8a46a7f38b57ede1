package dev.circuitbreaker.spring.fleet;

import java.time.Duration;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.apache.commons.logging.LogFactory;

/** Brings the fleet's holds back as local ones end. It has a thread of its own, so that a slow Redis cannot make it late. */
final class HoldKeeper implements AutoCloseable {
    private final ExecutorService thread =
            Executors.newSingleThreadExecutor(Store.daemons("circuit-breaker-fleet-holds-"));
    private final Semaphore wakes = new Semaphore(0);
    private final AppliedCommands applied;
    private final Duration period;

    HoldKeeper(AppliedCommands applied, Duration period) {
        this.applied = applied;
        this.period = period;
    }

    void start() {
        thread.execute(() -> {
            try {
                while (!thread.isShutdown()) {
                    if (wakes.tryAcquire(look().toNanos(), TimeUnit.NANOSECONDS)) {
                        wakes.drainPermits();
                    }
                }
            } catch (InterruptedException stopping) {
                Thread.currentThread().interrupt();
            }
        });
    }

    private Duration look() {
        try {
            return applied.resumeHolds(period);
        } catch (RuntimeException broken) {
            LogFactory.getLog(Member.class).debug("The fleet's holds could not be checked", broken);
            return period;
        }
    }

    /** A new local hold may end before the next look. */
    void wake() {
        wakes.release();
    }

    @Override
    public void close() {
        Store.stop(thread);
    }
}
