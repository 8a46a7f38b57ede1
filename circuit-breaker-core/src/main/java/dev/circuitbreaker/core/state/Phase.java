package dev.circuitbreaker.core.state;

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
public abstract sealed class Phase extends Admission permits Closed, Open, Recovering, Held {
    public final CircuitState state;
    public final String reason;
    final long since;
    /** By the wall clock, for people. No decision reads it. Set before the phase is published. */
    long sinceMillis;
    /** The same for the first phase since the last closed one. */
    long troubleMillis;

    Phase(CircuitState state, String reason, long since) {
        this.state = state;
        this.reason = reason;
        this.since = since;
    }

    /** Returns when it began, by the wall clock. */
    public Instant began() {
        return Instant.ofEpochMilli(sinceMillis);
    }

    /** Returns when the breaker was last closed, by the wall clock, unless it still is. */
    public Optional<Instant> notClosedSince() {
        return state == CircuitState.CLOSED ? Optional.empty() : Optional.of(Instant.ofEpochMilli(troubleMillis));
    }

    public Optional<Window.Counts> window() {
        return Optional.empty();
    }

    public Optional<ActiveHold> hold() {
        return Optional.empty();
    }

    /** Lets its rule look at the calls so far, as another arrives, and returns the verdict, if any. */
    @Nullable
    Verdict onArrival(long now) {
        return null;
    }

    /** Returns what a call would be refused with whatever the slots, or null. Changes nothing. */
    abstract @Nullable Refusal refusal(long now);

    /** Takes note that it has refused a call. */
    void onRefusal(long now) {}

    /** Lets in a call that it does not refuse. */
    Admission admit(long now) {
        return this;
    }

    /** Returns when time alone will next change something: a wait or hold ends, or a running call becomes slow. */
    abstract long dueAt();

    /** If a call has become slow at this moment, stops watching it and returns true. */
    boolean takeSlowCall(long at) {
        return false;
    }

    /** Does whatever else has fallen due at this moment, and returns its rule's verdict, if any. */
    @Nullable
    Verdict onDue(long at) {
        return null;
    }

    /** Tells its rule that the failure which follows is a slow call. */
    void onSlowCall(long now) {}

    /** Returns the phase that judges the calls which this one admitted, or null if they are too late for that. */
    @Nullable
    Phase judgeGiven(Phase current) {
        return current == this ? this : null;
    }

    /** Gives its rule an outcome, and returns the verdict, if any. */
    @Nullable
    Verdict judge(Outcome outcome, long now) {
        return null;
    }

    /** Takes on changed settings, and with {@code keepCounts} what its rule has counted so far. */
    void reconfigure(Rules rules, boolean keepCounts, long now) {}

    @Override
    Phase phase() {
        return this;
    }
}
