package dev.circuitbreaker.core.timer;

import dev.circuitbreaker.core.util.Clock;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicLong;

/** A timer that does everything on the thread that advances it. */
public final class ManualTimer extends Timer {
    private final AtomicLong now = new AtomicLong();

    public ManualTimer() {}

    @Override
    public long now() {
        return now.get();
    }

    /** Stops at each alarm, so that its action sees the time at which it was due. */
    public void advance(long nanos) {
        long left = nanos;
        do {
            long step = Math.min(left, Math.max(0, nextAt() - now()));
            left -= step;
            ring(now.updateAndGet(before -> Clock.after(before, step)));
        } while (left > 0 && now() != Clock.NEVER);
    }

    @Override
    public long moment(long timeoutNanos) {
        return 0;
    }

    @Override
    void ringBy(long at) {}

    @Override
    public Executor newCallbacks() {
        return Runnable::run;
    }
}
