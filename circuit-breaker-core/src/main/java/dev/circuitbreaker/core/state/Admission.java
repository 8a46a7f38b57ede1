package dev.circuitbreaker.core.state;

import dev.circuitbreaker.core.rules.CallWatcher;
import dev.circuitbreaker.core.util.Clock;
import org.jspecify.annotations.Nullable;

/**
 * A breaker's answer to a call: a {@link Refusal}, or the way back to the phase that let the call in. Many calls may share
 * one, so that a healthy call allocates nothing.
 */
public abstract class Admission implements Nesting.Outer {
    /** For a call whose outcome is not to count: the breaker only observes, or has counted the call already. */
    public static final Admission UNCOUNTED = new Admission() {};

    Admission() {}

    /** Says that the call is being made, and returns the start to report it with. */
    public long begin(long now) {
        return now;
    }

    /** Returns whether the call has a slot, which calls nested in it may share. */
    public boolean holdsSlot() {
        return false;
    }

    @Override
    public boolean hasSlotOf(Object owner) {
        return false;
    }

    /** Returns the phase whose rule judges the call, or null if the call does not count. */
    @Nullable
    Phase phase() {
        return null;
    }

    /** Returns who is to hear of the call's end, if anybody. */
    @Nullable
    CallWatcher watcher() {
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
