package dev.circuitbreaker.core.rules;

import dev.circuitbreaker.core.Outcome;
import org.jspecify.annotations.Nullable;

/**
 * What a call has shown. Most calls give one sample. A stream gives one at its first item and one at its end.
 *
 * @param first whether this is the service's first answer, so that the time from start to end is its latency
 * @param last whether this is how the call ends for its caller
 * @param current whether the call began in the present phase. If not, it must not change the state
 * @param note what {@link Policy#onStart} returned for the call
 */
public record Sample(
        long start,
        long end,
        Outcome outcome,
        Kind kind,
        boolean first,
        boolean last,
        boolean current,
        @Nullable Object note) {
    /** What ended the wait for an answer. */
    public enum Kind {
        ANSWER,
        /** Our timeout, or an exception that says that it is one. */
        TIMEOUT,
        /** The caller gave up, perhaps at a timeout of its own. */
        CANCELLATION,
        /** The call passed the slow-call threshold, and may still be running. */
        SLOW
    }
}
