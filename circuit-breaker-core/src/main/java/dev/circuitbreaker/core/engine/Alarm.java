package dev.circuitbreaker.core.engine;

import dev.circuitbreaker.core.util.Nanos;
import org.jspecify.annotations.Nullable;

/**
 * A gate's one alarm, guarded by its lock. It is only ever brought forward, so a healthy call leaves it alone. When it rings, the
 * gate sets it again if there is still something to time.
 */
final class Alarm {
    private final Clock clock;
    private final Runnable action;
    private @Nullable Runnable cancel;
    private long at = Nanos.NEVER;
    private long setAt;

    Alarm(Clock clock, Runnable action) {
        this.clock = clock;
        this.action = action;
    }

    /** An alarm {@code forCall} rings within a second, so that the timer's thread can exit soon after the calls have ended. */
    void ringBy(long time, boolean forCall, long now) {
        if (time < at) {
            cancel();
            at = forCall ? Math.min(time, Nanos.after(now, Nanos.SECOND)) : time;
            setAt = now;
            cancel = clock.scheduler.at(clock.toScheduler(at, now), action);
        }
    }

    /** Returns whether it is worth setting again. It is not if the application's ticker stands still, as it may for ever. */
    boolean hasRung(long now) {
        cancel();
        return !clock.hasOwnTicker() || now != setAt;
    }

    boolean isDue(long now) {
        return at <= now && !clock.hasOwnTicker();
    }

    void cancel() {
        if (cancel != null) {
            cancel.run();
        }
        cancel = null;
        at = Nanos.NEVER;
    }
}
