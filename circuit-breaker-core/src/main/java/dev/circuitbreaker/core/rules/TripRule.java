package dev.circuitbreaker.core.rules;

import dev.circuitbreaker.core.util.Clock;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Decides when a closed breaker should open. Each closed phase has its own. Many threads call it at once, with no lock
 * held. A verdict of null means "stay closed". Any time may be {@link Clock#UNREAD}.
 */
public interface TripRule {
    /** Takes a success. This is the hot path. */
    @Nullable
    Verdict onSuccess(long start, long now);

    @Nullable
    Verdict onFailure(long start, long now);

    /** Takes a call that counts as neither. */
    default @Nullable Verdict onIgnored(long start, boolean cancelled) {
        return null;
    }

    /** Returns whether it remembers any failure. */
    boolean hasFailures();

    /** Returns whether it times no call, and no success will change it before the next failure. */
    default boolean isAtRest() {
        return false;
    }

    /** Returns whether it wants {@link #onArrival}, at the price of reading the clock. */
    default boolean timesCalls() {
        return false;
    }

    /** Looks at the calls so far, as another arrives. */
    default @Nullable Verdict onArrival(long now) {
        return null;
    }

    /** Takes a call that has been admitted, and returns the start to report it with. */
    default long onStart(long now) {
        return now;
    }

    /** Takes a call's first sign of life, before its outcome: its end, however it counts, or a stream's first item. */
    default void onAnswer(long start, boolean good) {}

    /** Returns a rule for the outage that this one has just found, if it knows more than the settings do. */
    default @Nullable RecoveryRule recovery(long now) {
        return null;
    }

    /** Returns what is in its window, if it has one. Reading changes no later verdict. */
    default Optional<Window.Counts> counts() {
        return Optional.empty();
    }
}
