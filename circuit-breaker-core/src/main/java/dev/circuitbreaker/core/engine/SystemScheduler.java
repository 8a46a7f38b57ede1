package dev.circuitbreaker.core.engine;

import dev.circuitbreaker.core.util.Log;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;

/** Real time, on the JDK's scheduler. Its one daemon thread starts with the first alarm, and ends after a second with none. */
final class SystemScheduler implements Scheduler {
    static final SystemScheduler INSTANCE = new SystemScheduler();

    private final long origin = System.nanoTime();
    private final ScheduledThreadPoolExecutor executor =
            new ScheduledThreadPoolExecutor(1, daemons("circuit-breaker-timer"));

    private SystemScheduler() {
        executor.setRemoveOnCancelPolicy(true);
        executor.setKeepAliveTime(1, TimeUnit.SECONDS);
        executor.allowCoreThreadTimeOut(true);
    }

    @Override
    public long now() {
        return System.nanoTime() - origin;
    }

    @Override
    public Runnable at(long time, Runnable action) {
        try {
            Future<?> alarm = executor.schedule(() -> ring(action), time - now(), TimeUnit.NANOSECONDS);
            return () -> alarm.cancel(false);
        } catch (OutOfMemoryError noThread) {
            // The alarm is queued, the call goes on, and the next alarm tries again to start the thread.
            return () -> {};
        }
    }

    private static void ring(Runnable action) {
        try {
            action.run();
        } catch (Throwable broken) {
            Log.LOG.log(System.Logger.Level.WARNING, "A call could not be ended on time", broken);
        }
    }

    @Override
    public Executor newCallbacks() {
        return new Callbacks(this, daemons("circuit-breaker-callback"));
    }

    /** A thread keeps nothing of the request that happened to start it. */
    private static ThreadFactory daemons(String name) {
        return task -> {
            Thread made = new Thread(null, task, name, 0, false);
            made.setDaemon(true);
            made.setContextClassLoader(SystemScheduler.class.getClassLoader());
            return made;
        };
    }
}
