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
    Verdict onSuccess(long now);

    @Nullable
    Verdict onFailure(long now);

    /** Takes a call that counts as neither. */
    default @Nullable Verdict onIgnored(long now) {
        return null;
    }

    /** Takes a call that is about to count as a failure because it is slow, and may still be running. */
    default void onSlowCall(long now) {}

    /** Returns whether it remembers any failure. */
    boolean hasFailures();

    /** Returns whether no success will change it before the next failure, except that of a call which it has timed. */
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

    /** Takes a call that has been admitted and timed, and returns who is to hear of its end, if anybody. */
    default @Nullable CallWatcher onStart(long now) {
        return null;
    }

    /** Returns what is in its window, if it has one. Reading changes no later verdict. */
    default Optional<Window.Counts> counts() {
        return Optional.empty();
    }
}
