package dev.circuitbreaker.core.rules;

import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.core.util.Clock;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Decides how a breaker that has opened finds its way back: which calls it lets in, and when it closes. Each outage has its
 * own. It is called under the breaker's lock. A verdict of null means "stay as you are".
 */
public interface RecoveryRule {
    /** Returns the nanoseconds for which to refuse every call, on opening. With zero, the rule is asked about each. */
    default long nextWait() {
        return 0;
    }

    /** Returns the nanoseconds after which a call is sure to be let in as a probe, or zero if this one may be. */
    default long untilProbe(long now) {
        return 0;
    }

    /** Returns how many calls may run at once. */
    int slots();

    /** Returns whether the slots are a limit on ordinary calls, and not for probes. */
    default boolean limits() {
        return false;
    }

    /** Returns what the rule sees now, if it knows more than why the breaker opened. */
    default Optional<String> sees(long now) {
        return Optional.empty();
    }

    /** Returns the nanoseconds of silence after which a call that starts now gives up its slot. */
    long patience();

    /** Takes a call that has been admitted, and returns who is to hear of its end, if anybody. */
    @Nullable
    CallWatcher onStart(long now);

    /** Takes the success of a call of the current phase. */
    @Nullable
    Verdict onSuccess(long now);

    default @Nullable Verdict onFailure() {
        return null;
    }

    /** Takes a call that has become slow, or has given up its slot. Its outcome may still follow. */
    default void onSilence(long now) {}

    default void onRefusal(long now) {}

    /** Says whether the state still fits. It is asked before each call, after each outcome, and at {@link #dueAt}. */
    default @Nullable Verdict review(CircuitState state, long now) {
        return null;
    }

    default long dueAt() {
        return Clock.NEVER;
    }
}
