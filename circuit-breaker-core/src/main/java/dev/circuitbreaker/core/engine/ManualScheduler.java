package dev.circuitbreaker.core.engine;

import dev.circuitbreaker.core.util.Nanos;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Queue;
import java.util.TreeSet;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** The time of a {@code ManualTicker}. Everything happens on the thread that advances it. */
public final class ManualScheduler implements Scheduler {
    private record Alarm(long time, long number, Runnable action) {}

    /** The callbacks that this thread has yet to run. One that sets off another would otherwise nest without end. */
    private static final ThreadLocal<@Nullable Queue<Runnable>> BACKLOG = new ThreadLocal<>();

    private final TreeSet<Alarm> alarms =
            new TreeSet<>(Comparator.comparingLong(Alarm::time).thenComparingLong(Alarm::number));
    private volatile long now;
    private long made;

    @Override
    public long now() {
        return now;
    }

    @Override
    public synchronized Runnable at(long time, Runnable action) {
        Alarm alarm = new Alarm(time, made++, action);
        alarms.add(alarm);
        return () -> cancel(alarm);
    }

    private synchronized void cancel(Alarm alarm) {
        alarms.remove(alarm);
    }

    /** Stops at each alarm, so that its action sees the time at which it was due. */
    public void advance(long nanos) {
        long[] left = {nanos};
        for (Alarm due = step(left); due != null; due = step(left)) {
            due.action.run();
        }
    }

    /** Moves to the next alarm and returns it, or else uses up the time that is left. */
    private synchronized @Nullable Alarm step(long[] left) {
        long until = alarms.isEmpty() ? Nanos.NEVER : Math.max(0, alarms.first().time - now);
        boolean rings = until <= left[0];
        long step = Math.min(until, left[0]);
        left[0] -= step;
        now = Nanos.after(now, step);
        return rings ? alarms.pollFirst() : null;
    }

    @Override
    public Executor newCallbacks() {
        return ManualScheduler::runInTurn;
    }

    private static void runInTurn(Runnable callback) {
        Queue<Runnable> backlog = BACKLOG.get();
        if (backlog != null) {
            backlog.add(callback);
            return;
        }
        backlog = new ArrayDeque<>();
        BACKLOG.set(backlog);
        try {
            for (Runnable next = callback; next != null; next = backlog.poll()) {
                next.run();
            }
        } finally {
            BACKLOG.remove();
        }
    }
}
