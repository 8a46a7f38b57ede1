package dev.circuitbreaker.core.timer;

import dev.circuitbreaker.core.util.Clock;
import dev.circuitbreaker.core.util.Log;
import java.util.TreeSet;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * Holds the alarms of timed and waiting calls. Nearly all are cancelled, so that is what has to be cheap: it wakes no thread,
 * and leaves nothing behind.
 *
 * <p>An alarm's action must not block. It hands users' code to an executor from {@link #newCallbacks}.
 */
public abstract sealed class Timer permits SystemTimer, ManualTimer {
    private final TreeSet<Alarm> alarms = new TreeSet<>((one, other) ->
            one.at != other.at ? Long.compare(one.at, other.at) : Long.compare(one.number, other.number));

    /** Guarded by this object's monitor, as the alarms are. */
    long everSet;

    Timer() {}

    /** Returns the one that follows real time. */
    public static Timer system() {
        return SystemTimer.INSTANCE;
    }

    /** Returns nanoseconds from zero. */
    public abstract long now();

    /** Sees to it that {@link #ring} is called no later than this. It is called under this object's monitor. */
    abstract void ringBy(long at);

    /** Returns an executor for one breaker, so that its callbacks never wait for another's. */
    public abstract Executor newCallbacks();

    /** Returns how much of a timeout may pass between the starts of two calls that nest. */
    public abstract long moment(long timeoutNanos);

    /** Runs the action after so many nanoseconds, unless the alarm is cancelled first. */
    public final Alarm set(long nanos, Runnable action) {
        return setAt(Clock.after(now(), nanos), action);
    }

    public final synchronized Alarm setAt(long at, Runnable action) {
        Alarm alarm = new Alarm(at, action);
        alarms.add(alarm);
        ringBy(at);
        return alarm;
    }

    /** Runs the actions that are due. */
    final void ring(long now) {
        for (Alarm due = takeDue(now); due != null; due = takeDue(now)) {
            try {
                due.action.run();
            } catch (Throwable broken) {
                Log.LOG.log(System.Logger.Level.WARNING, "A call could not be ended on time", broken);
            }
        }
    }

    private synchronized @Nullable Alarm takeDue(long now) {
        return nextAt() <= now ? alarms.pollFirst() : null;
    }

    /** Returns when the next alarm is due. */
    final synchronized long nextAt() {
        return alarms.isEmpty() ? Clock.NEVER : alarms.first().at;
    }

    /** An action that waits for its time. */
    public final class Alarm {
        private final long number = everSet++;
        private final long at;
        private final Runnable action;

        private Alarm(long at, Runnable action) {
            this.at = at;
            this.action = action;
        }

        /** It is too late for an action that has been taken to run. */
        public void cancel() {
            synchronized (Timer.this) {
                alarms.remove(this);
            }
        }
    }
}
