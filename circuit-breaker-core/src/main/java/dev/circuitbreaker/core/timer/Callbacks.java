package dev.circuitbreaker.core.timer;

import dev.circuitbreaker.core.util.Clock;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/**
 * Runs the users' code that a timeout sets off: a future's dependants, a fallback, listeners. On the timer's thread, one
 * that blocked would hold up every other timeout, and the common pool is often full of the very calls that hang.
 *
 * <p>One thread does it all while it keeps up. More are added only while callbacks wait, and each ends after an idle second.
 */
final class Callbacks {
    private static final long PATIENCE = TimeUnit.MILLISECONDS.toNanos(20);
    private static final int MAX_THREADS = 256;

    private final Clock clock;
    /** Its queue holds at most one callback for each call that has timed out. */
    private final ThreadPoolExecutor pool;

    private long grewAt;

    Callbacks(Clock clock, ThreadFactory threads) {
        this.clock = clock;
        pool = new ThreadPoolExecutor(1, 1, 1, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), threads);
        pool.setMaximumPoolSize(MAX_THREADS);
        pool.allowCoreThreadTimeOut(true);
    }

    void add(Runnable callback) {
        pool.execute(new Waiting(callback, clock.now()));
    }

    /** Adds a thread if a callback has waited too long. Returns when to call it again. Only the timer's thread does. */
    long keepMoving() {
        if (!(pool.getQueue().peek() instanceof Waiting oldest)) {
            return Clock.NEVER;
        }
        long now = clock.now();
        if (now - Math.max(oldest.since, grewAt) >= PATIENCE) {
            grewAt = now;
            // A larger core size starts the thread, which then stays for as long as it finds work.
            pool.setCorePoolSize(Math.min(MAX_THREADS, pool.getPoolSize() + 1));
            pool.setCorePoolSize(1);
        }
        return now + PATIENCE;
    }

    private record Waiting(Runnable callback, long since) implements Runnable {
        @Override
        public void run() {
            callback.run();
        }
    }
}
