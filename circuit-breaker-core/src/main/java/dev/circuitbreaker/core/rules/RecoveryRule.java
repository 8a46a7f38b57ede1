package dev.circuitbreaker.core.rules;

import dev.circuitbreaker.core.util.Clock;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Decides how an open breaker finds its way back: how long it waits, how many calls it then lets in, and when it closes.
 * Each outage has its own. It is called under the breaker's lock, except for the refusals of an open breaker. A verdict of
 * null means "stay half-open".
 */
public interface RecoveryRule {
    /** Returns the nanoseconds to stay open, now that the breaker has opened, for the first time or again. */
    long nextWait(long now);

    /** Returns how many calls may run at once. */
    int slots();

    /** Returns whether the slots are a limit on ordinary calls, and not for probes. */
    default boolean limits() {
        return false;
    }

    /** Returns why the breaker is half-open, if the rule knows more than that a wait has ended. */
    default Optional<String> reason() {
        return Optional.empty();
    }

    /** Returns the nanoseconds of silence after which a call that starts now gives up its slot. */
    long patience(long now);

    /** Takes a call, one of so many running, and returns the start to report it with. */
    long onStart(long now, int running);

    @Nullable
    Verdict onSuccess(long start, long now);

    @Nullable
    Verdict onFailure(long start, long now);

    default @Nullable Verdict onIgnored(long start, boolean cancelled, long now) {
        return null;
    }

    /** Takes a call that has given up its slot. Its outcome may still follow. */
    default @Nullable Verdict onSilence(long start, long now) {
        return null;
    }

    /** Takes a refusal, and returns whether so many have been refused in this wait that it should end now. */
    default boolean onRefusal(long waitedNanos, long now) {
        return false;
    }

    /** Returns when it wants {@link #onDue}, if no call comes first. */
    default long dueAt() {
        return Clock.NEVER;
    }

    default @Nullable Verdict onDue(long now) {
        return null;
    }
}
