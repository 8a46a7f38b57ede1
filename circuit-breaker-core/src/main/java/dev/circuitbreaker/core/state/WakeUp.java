package dev.circuitbreaker.core.state;

import dev.circuitbreaker.core.timer.Timer;
import dev.circuitbreaker.core.util.Clock;
import java.lang.ref.WeakReference;
import org.jspecify.annotations.Nullable;

/** A breaker's one alarm, at which it brings itself up to date. It does not keep a breaker that nobody else has. */
final class WakeUp {
    private final WeakReference<Lifecycle> breaker;
    private final Timer timer;
    private Timer.@Nullable Alarm alarm;
    private long at = Clock.NEVER;
    private volatile long rangAt;

    WakeUp(Lifecycle breaker) {
        this.breaker = new WeakReference<>(breaker);
        this.timer = breaker.group.timer;
        this.rangAt = breaker.group.clock.now();
    }

    /** Brings the alarm forward, if it is set for later. */
    synchronized void in(long nanos) {
        long wanted = Clock.after(timer.now(), nanos);
        if (wanted < at) {
            cancel();
            at = wanted;
            alarm = timer.set(nanos, this::ring);
        }
    }

    synchronized void cancel() {
        if (alarm != null) {
            alarm.cancel();
        }
        at = Clock.NEVER;
    }

    private void ring() {
        synchronized (this) {
            at = Clock.NEVER;
        }
        Lifecycle woken = breaker.get();
        if (woken != null) {
            woken.group.callbacks().execute(() -> {
                woken.advance();
                // A test's ticker may stand still for ever.
                long now = woken.group.clock.now();
                if (now != rangAt) {
                    woken.wakeWhenDue();
                }
                rangAt = now;
                woken.announce();
            });
        }
    }
}
