package dev.circuitbreaker.core.rules;

import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.Outcome;
import dev.circuitbreaker.core.util.Nanos;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Decides which calls one breaker lets in, and when its state changes. The gate calls it under its lock, so it has plain
 * fields, and the gate follows every verdict. A null verdict means "stay as you are".
 *
 * <p>Times are in nanoseconds. {@code inFlight} is the number of calls whose answer is still awaited.
 */
public interface Policy {
    /** Takes new settings of its own kind, and keeps what it has counted where that still makes sense. */
    void configure(CircuitBreakerConfig config);

    /** Starts afresh in the closed state, as after a command. */
    void close(long now, int inFlight);

    /** Starts to probe in the half-open state, because a wait or a hold has ended. */
    void probe(long now);

    /** Checks that the state still fits. It is called as each call arrives, and at {@link #dueAt}. */
    default @Nullable Verdict onTime(long now, int inFlight) {
        return null;
    }

    /** Returns when time alone may next change its verdict. */
    default long dueAt() {
        return Nanos.NEVER;
    }

    /** Returns why a call may not start, or null. {@code probes} is the running calls that began since it was closed. Changes nothing. */
    @Nullable
    Refusal refusal(long now, int probes);

    default void onRefusal(long now) {}

    /** Takes a call that starts. What it returns comes back as the {@link Sample#note}. */
    default @Nullable Object onStart(long now, int inFlight) {
        return null;
    }

    /** Returns how long to wait for the answer to a call that starts now, before it stops counting as in flight. */
    long patience();

    /** Takes a probe that has outlasted that patience. Its answer may still follow. */
    default @Nullable Verdict onOverdue(long now, int inFlight) {
        return null;
    }

    @Nullable
    Verdict onEnd(Sample sample, int inFlight);

    /** Takes the success of a call with a key. After a hold, that stands in for a probe of the name's own breaker. */
    @Nullable
    Verdict onKeySuccess(long now);

    /** Returns whether one more success would change nothing. */
    default boolean isAtRest() {
        return false;
    }

    /** Returns whether it remembers any failure. */
    boolean hasFailures();

    /** Returns how many calls it lets run at once, or zero if it has no such limit. Slots for probes are not such a limit. */
    default int limit() {
        return 0;
    }

    /** Says what is wrong now, if it knows more than why the breaker opened. */
    default Optional<String> describe(long now) {
        return Optional.empty();
    }

    /** Returns what is in its window, if it has one. */
    default Optional<Window.Counts> window(long now) {
        return Optional.empty();
    }

    /** Returns how long a failure has asked callers to wait, as far as the settings allow. */
    static long askedWait(Outcome failure, CircuitBreakerConfig config) {
        long most = Nanos.of(config.maxOpenTimeout().orElse(Duration.ofMinutes(10)));
        return Math.max(0, Math.min(Nanos.of(failure.retryAfter()), most));
    }
}
