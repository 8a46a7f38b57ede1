package dev.circuitbreaker.core.rules;

import dev.circuitbreaker.core.Outcome;
import org.jspecify.annotations.Nullable;

/** Hears once of the end of a call that a rule has timed, in whatever phase that comes. A stream ends at its first item. */
public interface CallWatcher {
    /** {@code evidence} is what the call threw or returned. */
    void onEnd(Outcome outcome, @Nullable Object evidence, long start, long now);
}
