package dev.circuitbreaker.core.engine;

import dev.circuitbreaker.core.util.Log;
import java.lang.System.Logger.Level;
import org.jspecify.annotations.Nullable;

/** What all runs of one piece of background work share: how long its calls wait, whether it is safe to run again, and what stops it. */
public final class Work {
    /** Artemis, like most brokers, gives a message up after about this many deliveries. */
    private static final int DELIVERIES = 10;

    final long nanos;
    final boolean repeats;
    final Shutdown shutdown;

    /** A run that has left its item to a broker's transaction. The thread's next item is probably the same one again. */
    @SuppressWarnings("ThreadLocalUsage") // It is empty between items that succeed.
    private final ThreadLocal<@Nullable BackgroundRun> unfinished = new ThreadLocal<>();

    private volatile boolean warned;

    public Work(long nanos, boolean repeats, Shutdown shutdown) {
        this.nanos = nanos;
        this.repeats = repeats;
        this.shutdown = shutdown;
    }

    public Work repeating() {
        return new Work(nanos, true, shutdown);
    }

    /** Does one item on this thread. */
    public <T extends @Nullable Object> T run(Body<T> body) {
        BackgroundRun earlier = unfinished.get();
        BackgroundRun run = earlier != null ? earlier : new BackgroundRun(this, null, false);
        unfinished.remove();
        try {
            return run.run(body);
        } finally {
            if (repeats && run.isWithBroker() && run.attempts.tries() <= DELIVERIES) {
                unfinished.set(run);
            } else {
                run.finish();
            }
        }
    }

    void warn(String line) {
        Level level = warned ? Level.DEBUG : Level.WARNING;
        warned = true;
        Log.LOG.log(level, line);
    }
}
