package dev.circuitbreaker.core.state;

import dev.circuitbreaker.core.CircuitState;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The latest run of refusals by a name and its keys, for people to read. It is replaced once a second at most, and a race
 * only loses one such update.
 *
 * @param sinceMillis when the run began, by the wall clock
 * @param before the total of refusals before the run
 * @param byCap whether the latest was by a closed breaker at its limit
 * @param key the key of the latest
 */
public record Refusals(
        long lastAt,
        long sinceMillis,
        long before,
        boolean byCap,
        @Nullable String key) {
    /** Long enough to bridge the gaps between bursts, and short enough to show a repair. */
    static final long LATELY = TimeUnit.SECONDS.toNanos(30);

    static final Refusals NONE = new Refusals(-LATELY, 0, 0, false, null);

    private static final long SECOND = TimeUnit.SECONDS.toNanos(1);

    /** Takes a refusal that is about to be counted. */
    static void note(StateMachine machine, Refusal refusal, long now) {
        Totals totals = machine.group.totals;
        Refusals run = totals.refusals;
        if (now - run.lastAt >= SECOND) {
            boolean byCap = refusal.state == CircuitState.CLOSED;
            totals.refusals = run.isOf(machine.phase, now)
                    ? new Refusals(now, run.sinceMillis, run.before, byCap, machine.key)
                    : new Refusals(now, System.currentTimeMillis(), totals.rejected.sum(), byCap, machine.key);
        }
    }

    public boolean isRecent(long now) {
        return now - lastAt < LATELY;
    }

    /** Returns whether it is part of the present trouble. An outage is one run, however few calls come. */
    public boolean isOf(Phase phase, long now) {
        return isRecent(now) || (phase.state != CircuitState.CLOSED && sinceMillis >= phase.troubleMillis);
    }
}
