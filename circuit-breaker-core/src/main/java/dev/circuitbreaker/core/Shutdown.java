package dev.circuitbreaker.core;

import dev.circuitbreaker.core.timer.Timer;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

/** Internal. Ends the waits of an application's background work when it stops. */
public final class Shutdown {
    /**
     * Each wait goes on for this long, while the message containers are told to stop. One that is still running would try the
     * message again at once, use up its tries, and drop it.
     */
    static final long GRACE = TimeUnit.MILLISECONDS.toNanos(500);

    private final Set<Runnable> waits = ConcurrentHashMap.newKeySet();
    private volatile boolean begun;

    /** Creates one that has not begun. */
    public Shutdown() {}

    /** Returns the same work, whose waits this ends. */
    public BackgroundWork ending(BackgroundWork work) {
        return new BackgroundWork(work.nanos, work.repeats, this);
    }

    /** Ends the waits in progress, and all later ones. */
    public void begin() {
        begun = true;
        waits.forEach(Shutdown::endSoon);
    }

    boolean hasBegun() {
        return begun;
    }

    /** {@code end} may be run twice. */
    void watch(Runnable end) {
        waits.add(end);
        if (begun) {
            endSoon(end);
        }
    }

    void forget(Runnable end) {
        waits.remove(end);
    }

    private static void endSoon(Runnable end) {
        Timer.system().set(GRACE, end);
    }
}
