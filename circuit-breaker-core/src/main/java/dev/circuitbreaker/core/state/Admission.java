package dev.circuitbreaker.core.state;

import dev.circuitbreaker.core.util.Clock;
import org.jspecify.annotations.Nullable;

/**
 * A breaker's answer to a call: a {@link Refusal}, or the way back to the phase that let the call in. Many calls may share
 * one, so that a healthy call allocates nothing.
 */
public abstract class Admission {
    /** For a call whose outcome is not to count: the breaker only observes, or has counted the call already. */
    static final Admission UNCOUNTED = new Admission() {};

    Admission() {}

    /** Returns whether the call has a slot, which calls nested in it may share. */
    public boolean holdsSlot() {
        return false;
    }

    boolean hasSlotOf(Object owner) {
        return false;
    }

    /** Returns the phase whose rule judges the call, or null if the call does not count. */
    @Nullable
    Phase phase() {
        return null;
    }

    /** Stops watching the call. Returns false if it has been counted as slow already. */
    boolean leave() {
        return true;
    }

    /** Returns the nanoseconds after which the call is slow. */
    long slowAfter() {
        return Clock.NEVER;
    }
}
