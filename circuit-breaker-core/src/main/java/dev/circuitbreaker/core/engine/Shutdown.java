package dev.circuitbreaker.core.engine;

import dev.circuitbreaker.core.util.Nanos;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Ends the waits of an application's background work when it stops. */
public final class Shutdown {
    /**
     * Each wait goes on for this long, while the message containers are told to stop. One that is still running would try the
     * message again at once, use up its tries, and drop it.
     */
    static final long GRACE = Nanos.SECOND / 2;

    private final Set<Runnable> waits = ConcurrentHashMap.newKeySet();
    private volatile boolean begun;

    /** Ends the waits in progress, and all later ones. */
    public void begin() {
        begun = true;
        waits.forEach(Shutdown::endSoon);
    }

    /** Lets work wait again, in an application that has been stopped and started. */
    public void cancel() {
        begun = false;
    }

    public boolean hasBegun() {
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
        Scheduler.system().at(Scheduler.system().now() + GRACE, end);
    }
}
