package dev.circuitbreaker.core.rules;

import dev.circuitbreaker.core.Ending;
import dev.circuitbreaker.core.Outcome;

/** Hears once of the end of a call that a rule has timed, in whatever phase that comes. A stream ends at its first item. */
public interface CallWatcher {
    void onEnd(Outcome outcome, Ending ending, long start, long now);
}
