package dev.circuitbreaker.core.engine;

import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Runs the users' code that one breaker's timeouts set off: a future's dependants, a fallback, listeners. On the timer's thread, one
 * that blocked would hold up every other timeout, and the common pool is often full of the very calls that hang.
 *
 * <p>One thread does it all while it keeps up. More, up to 256, are added only while callbacks wait, and each ends after an idle second.
 */
final class Callbacks implements Executor {
    private static final long LONGEST_WAIT = TimeUnit.MILLISECONDS.toNanos(20);
    private static final int MAX_THREADS = 256;

    private final Scheduler timer;
    private final AtomicBoolean watching = new AtomicBoolean();
    /** Its queue holds at most one callback for each call that has timed out. */
    private final ThreadPoolExecutor pool;

    Callbacks(Scheduler timer, ThreadFactory threads) {
        this.timer = timer;
        pool = new ThreadPoolExecutor(1, 1, 1, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), threads);
        pool.setMaximumPoolSize(MAX_THREADS);
        pool.allowCoreThreadTimeOut(true);
    }

    @Override
    public void execute(Runnable callback) {
        pool.execute(new Waiting(callback, timer.now()));
        watch();
    }

    private void watch() {
        if (!pool.getQueue().isEmpty() && watching.compareAndSet(false, true)) {
            timer.at(timer.now() + LONGEST_WAIT, this::keepMoving);
        }
    }

    /** Doubles the threads if a callback has waited too long. */
    private void keepMoving() {
        if (pool.getQueue().peek() instanceof Waiting oldest && timer.now() - oldest.since >= LONGEST_WAIT) {
            // A larger core size starts the threads, which then stay for as long as they find work.
            pool.setCorePoolSize(Math.min(MAX_THREADS, Math.max(1, 2 * pool.getPoolSize())));
            pool.setCorePoolSize(1);
        }

        watching.set(false);
        watch();
    }

    private record Waiting(Runnable callback, long since) implements Runnable {
        @Override
        public void run() {
            callback.run();
        }
    }
}
