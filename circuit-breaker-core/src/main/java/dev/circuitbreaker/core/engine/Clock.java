package dev.circuitbreaker.core.engine;

import dev.circuitbreaker.core.Ticker;
import dev.circuitbreaker.core.util.Nanos;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * One name's time, in nanoseconds from its creation. Policies and holds follow the ticker, while timeouts and waits follow the
 * scheduler. The two are one, unless the application has supplied a ticker that cannot drive a scheduler.
 */
public final class Clock {
    final Scheduler scheduler;
    private final @Nullable Ticker ownTicker;
    private final long origin;
    private @Nullable Executor callbacks;

    public Clock(Scheduler scheduler, @Nullable Ticker ownTicker) {
        this.scheduler = scheduler;
        this.ownTicker = ownTicker;
        this.origin = ownTicker == null ? scheduler.now() : ownTicker.nanos();
    }

    long now() {
        return (ownTicker == null ? scheduler.now() : ownTicker.nanos()) - origin;
    }

    boolean hasOwnTicker() {
        return ownTicker != null;
    }

    /** Returns whether a test moves the time, so that nothing may be left to chance. */
    boolean isManual() {
        return scheduler instanceof ManualScheduler;
    }

    /** Turns one of this clock's times into the scheduler's. With another ticker that is a guess, made at {@code now}. */
    long toScheduler(long time, long now) {
        return ownTicker == null ? Nanos.after(origin, time) : Nanos.after(scheduler.now(), Math.max(0, time - now));
    }

    /** Runs users' code that time has set off, and not a caller. */
    void callBack(Runnable code) {
        callbacks().execute(code);
    }

    private synchronized Executor callbacks() {
        if (callbacks == null) {
            callbacks = scheduler.newCallbacks();
        }
        return callbacks;
    }

    Clock restarted() {
        return new Clock(scheduler, ownTicker);
    }
}
