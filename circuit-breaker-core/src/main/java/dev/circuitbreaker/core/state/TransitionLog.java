package dev.circuitbreaker.core.state;

import dev.circuitbreaker.core.util.Clock;
import dev.circuitbreaker.core.util.Log;
import dev.circuitbreaker.core.util.LogLimit;
import java.lang.System.Logger.Level;
import java.util.concurrent.atomic.AtomicLong;

/** Logs the transitions of a name and its keys. Thousands of keys can open at once, so theirs are limited. */
final class TransitionLog {
    private static final int KEY_LINES_A_MINUTE = 10;

    private final LogLimit keyLines = new LogLimit(KEY_LINES_A_MINUTE);
    private final AtomicLong leftOut = new AtomicLong();

    void log(Transition change, Clock clock) {
        if (change.key().isEmpty() || change.level() == Level.DEBUG) {
            Log.LOG.log(change.level(), change::describe);
        } else if (keyLines.allows(clock.now())) {
            long missed = leftOut.getAndSet(0);
            Log.LOG.log(
                    change.level(),
                    change.describe()
                            + (missed == 0 ? "" : " (" + missed + " more changes of keys were logged at DEBUG)"));
        } else {
            leftOut.incrementAndGet();
            Log.LOG.log(Level.DEBUG, change::describe);
        }
    }
}
