package dev.circuitbreaker.core.timer;

import dev.circuitbreaker.core.util.Clock;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** Rings alarms in real time, on one daemon thread that starts with the first alarm and ends after an idle second. */
final class SystemTimer extends Timer {
    static final SystemTimer INSTANCE = new SystemTimer();

    private static final long IDLE = TimeUnit.SECONDS.toNanos(1);

    private final Clock clock = new Clock(System::nanoTime);

    /** When the thread will next look at the alarms. */
    private long wakesAt = Clock.NEVER;

    private @Nullable Thread thread;

    @Override
    public long now() {
        return clock.now();
    }

    @Override
    public long moment(long timeoutNanos) {
        return timeoutNanos / 20;
    }

    @Override
    void ringBy(long at) {
        if (thread == null) {
            start();
        } else if (at < wakesAt) {
            wakesAt = at;
            LockSupport.unpark(thread);
        }
    }

    @Override
    public Executor newCallbacks() {
        return new Callbacks(this, task -> daemon("circuit-breaker-callback", task));
    }

    private void start() {
        try {
            Thread fresh = daemon("circuit-breaker-timer", this::run);
            fresh.start();
            thread = fresh;
        } catch (OutOfMemoryError noThread) {
            // The call goes on, and the next alarm tries again.
        }
    }

    private void run() {
        long setBefore = -1;
        while (true) {
            try {
                ring(now());
            } catch (Throwable evenTheLogFailed) {
                // Every timeout in the JVM depends on this thread.
            }
            long sleep;
            synchronized (this) {
                long next = nextAt();
                if (next == Clock.NEVER && everSet == setBefore) {
                    thread = null;
                    return;
                }
                setBefore = everSet;
                long now = now();
                sleep = Math.min(next - now, IDLE);
                wakesAt = now + sleep;
            }
            LockSupport.parkNanos(this, sleep);
            // An interrupt from outside would keep it from ever sleeping again.
            Thread.interrupted();
        }
    }

    /** It keeps nothing of the request that happened to start it. */
    private static Thread daemon(String name, Runnable task) {
        Thread made = new Thread(null, task, name, 0, false);
        made.setDaemon(true);
        made.setContextClassLoader(SystemTimer.class.getClassLoader());
        return made;
    }
}
