package dev.circuitbreaker.core.timer;

import dev.circuitbreaker.core.util.Clock;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A time limit that one thread sets and clears for call after call, with no lock and no allocation. One alarm serves many
 * calls: when it rings it looks at the present limit, and sets itself again if that has not passed.
 *
 * <p>The thread writes {@code at} and then reads {@code looksAt}, and the alarm does the reverse, so neither misses the other.
 */
public final class Deadline {
    private static final long CLEAR = -1;

    /** The first look comes early, so that a long limit does not keep an ended thread in memory. The gap then doubles. */
    private static final long FIRST_GAP = TimeUnit.SECONDS.toNanos(1);

    public final Timer timer;
    private final Object lock;
    private final Runnable action;
    private volatile long at = CLEAR;
    private volatile long looksAt = Clock.NEVER;
    private Timer.@Nullable Alarm alarm;

    /** The action runs under the lock, and may do so twice for one limit. */
    public Deadline(Timer timer, Object lock, Runnable action) {
        this.timer = timer;
        this.lock = lock;
        this.action = action;
    }

    public void set(long nanos) {
        long limit = Clock.after(timer.now(), nanos);
        at = limit;
        if (limit < looksAt) {
            synchronized (lock) {
                lookBy(limit, FIRST_GAP);
            }
        }
    }

    /** Returns whether the action may have run, or be running. If not, it will not run for this limit. */
    public boolean clear() {
        at = CLEAR;
        return looksAt == Clock.NEVER;
    }

    public boolean isSet() {
        return at != CLEAR;
    }

    public long at() {
        return at;
    }

    private void lookBy(long limit, long gap) {
        if (alarm != null) {
            alarm.cancel();
        }
        looksAt = Math.min(limit, Clock.after(timer.now(), gap));
        alarm = timer.setAt(looksAt, () -> look(gap));
    }

    private void look(long gap) {
        synchronized (lock) {
            looksAt = Clock.NEVER;
            long limit = at;
            if (limit > timer.now()) {
                lookBy(limit, Clock.after(gap, gap));
            } else if (limit != CLEAR) {
                action.run();
            }
        }
    }
}
