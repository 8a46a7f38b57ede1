package dev.circuitbreaker.core.timer;

import dev.circuitbreaker.core.util.Clock;
import dev.circuitbreaker.core.util.Log;
import java.util.Arrays;
import java.util.TreeSet;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/**
 * Holds an {@link Alarm} for each timed call in flight. Nearly all are cancelled, so that is what has to be cheap: it takes
 * one lock, which few threads share, and leaves nothing behind.
 *
 * <p>An alarm's action must not block. It hands users' code to an executor from {@link #newCallbacks}.
 */
public abstract sealed class Timer permits SystemTimer, ManualTimer {
    private final Lane[] lanes;

    Timer(int laneCount) {
        lanes = new Lane[laneCount];
        Arrays.setAll(lanes, i -> new Lane());
    }

    /** Returns the one that follows real time. */
    public static Timer system() {
        return SystemTimer.INSTANCE;
    }

    /** Returns nanoseconds from zero. */
    public abstract long now();

    /** Sees to it that {@link #ring} is called no later than this. */
    abstract void ringBy(long at);

    /** Returns an executor for one breaker, so that its callbacks never wait for another's. */
    public abstract Executor newCallbacks();

    /** Runs the action after so many nanoseconds, unless the alarm is cancelled first. */
    public final Alarm set(long nanos, Runnable action) {
        return set(nanos, null, action);
    }

    /** Does the same, but counts from when an {@code earlier} alarm was set, if there is one. */
    public final Alarm set(long nanos, @Nullable Alarm earlier, Runnable action) {
        long at = earlier != null ? earlier.at : Clock.after(now(), nanos);
        Alarm alarm = lanes[(int) (Thread.currentThread().getId() % lanes.length)].add(at, nanos, action);
        ringBy(at);
        return alarm;
    }

    /**
     * Returns whether the alarm's time has come, or as good as. A call nested in another with the same timeout starts a moment
     * after it, and so is cancelled a moment before its own alarm.
     */
    public final boolean isAllButDue(Alarm alarm) {
        return alarm.at - now() <= moment(alarm.nanos);
    }

    /** Returns how much of a timeout may pass between the starts of two calls that nest. */
    abstract long moment(long timeoutNanos);

    /** Runs the actions that are due. */
    final void ring(long now) {
        for (Lane lane : lanes) {
            for (Alarm due = lane.takeDue(now); due != null; due = lane.takeDue(now)) {
                try {
                    due.action.run();
                } catch (Throwable broken) {
                    Log.LOG.log(System.Logger.Level.WARNING, "A call could not be ended on time", broken);
                }
            }
        }
    }

    /** Returns when the next alarm is due. */
    final long nextAt() {
        long next = Clock.NEVER;
        for (Lane lane : lanes) {
            next = Math.min(next, lane.nextAt());
        }
        return next;
    }

    /** Returns how many alarms have ever been set. */
    final long everSet() {
        long count = 0;
        for (Lane lane : lanes) {
            count += lane.everSet();
        }
        return count;
    }

    /** An action that waits for its time. */
    public static final class Alarm {
        private final Lane lane;
        private final long at;
        private final long nanos;
        private final long number;
        private final Runnable action;

        private Alarm(Lane lane, long at, long nanos, long number, Runnable action) {
            this.nanos = nanos;
            this.lane = lane;
            this.at = at;
            this.number = number;
            this.action = action;
        }

        /** Returns whether this kept the action from running. If not, the action may be yet to start. */
        public boolean cancel() {
            return lane.remove(this);
        }
    }

    private static final class Lane {
        private final TreeSet<Alarm> alarms = new TreeSet<>((one, other) ->
                one.at != other.at ? Long.compare(one.at, other.at) : Long.compare(one.number, other.number));
        private long everSet;

        synchronized Alarm add(long at, long nanos, Runnable action) {
            Alarm alarm = new Alarm(this, at, nanos, everSet++, action);
            alarms.add(alarm);
            return alarm;
        }

        synchronized boolean remove(Alarm alarm) {
            return alarms.remove(alarm);
        }

        synchronized @Nullable Alarm takeDue(long now) {
            return nextAt() <= now ? alarms.pollFirst() : null;
        }

        synchronized long nextAt() {
            return alarms.isEmpty() ? Clock.NEVER : alarms.first().at;
        }

        synchronized long everSet() {
            return everSet;
        }
    }
}
