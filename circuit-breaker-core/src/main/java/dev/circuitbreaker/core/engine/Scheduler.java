package dev.circuitbreaker.core.engine;

import java.util.concurrent.Executor;

/** Runs actions at given times. An action must not block: it hands users' code to an executor from {@link #newCallbacks}. */
public interface Scheduler {
    /** Returns nanoseconds from zero. */
    long now();

    /** Returns what cancels it. That may come too late. */
    Runnable at(long time, Runnable action);

    /** Returns an executor for one name, so that its callbacks never wait for another's. */
    Executor newCallbacks();

    static Scheduler system() {
        return SystemScheduler.INSTANCE;
    }
}
