package dev.circuitbreaker.core.state;

import static java.util.Objects.requireNonNullElse;

import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.core.Outcome;
import dev.circuitbreaker.core.rules.Rules;
import dev.circuitbreaker.core.rules.Verdict;
import dev.circuitbreaker.core.rules.Window;
import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One stay in one state, with everything that belongs to it. A transition replaces it whole. A phase answers calls and
 * passes on its rule's verdicts; only the state machine acts on them. It is the admission of calls that it need not watch.
 */
public abstract sealed class Phase extends Admission permits Closed, Open, HalfOpen, Held {
    public final CircuitState state;
    public final String reason;
    final long since;
    /** By the wall clock, for people. No decision reads it. Set before the phase is published. */
    long sinceMillis;

    Phase(CircuitState state, String reason, long since) {
        this.state = state;
        this.reason = reason;
        this.since = since;
    }

    /** Returns when it began, by the wall clock. */
    public Instant began() {
        return Instant.ofEpochMilli(sinceMillis);
    }

    public Optional<Window.Counts> window() {
        return Optional.empty();
    }

    public Optional<ActiveHold> hold() {
        return Optional.empty();
    }

    /** Returns what a call would be refused with, or null. Takes no slot. */
    public abstract @Nullable Refusal refusal(long now);

    /** Answers a call. */
    Admission admit(long now) {
        return requireNonNullElse(refusal(now), this);
    }

    /** Returns when time alone will next change something: a wait or hold ends, or a running call becomes slow. */
    abstract long dueAt();

    /** Stops watching the call that is due to become slow. Returns false if it has ended meanwhile. */
    boolean takeSlowCall() {
        return false;
    }

    /** Gives its rule an outcome, and returns the verdict, if any. */
    @Nullable
    Verdict judge(Outcome outcome, long start, long now) {
        return null;
    }

    /** Takes on changed settings, and with {@code keepCounts} what its rule has counted so far. */
    void reconfigure(Rules rules, boolean keepCounts, long now) {}

    @Override
    Phase phase() {
        return this;
    }
}
