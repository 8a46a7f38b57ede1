package dev.circuitbreaker.core.engine;

import dev.circuitbreaker.core.CircuitBreakerSnapshot;
import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.core.StateChange;
import dev.circuitbreaker.core.rules.Policy;
import dev.circuitbreaker.core.rules.Refusal;
import dev.circuitbreaker.core.rules.Window;
import dev.circuitbreaker.core.util.Nanos;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A gate at one moment: all that users may read, and a little more for the endpoint.
 *
 * @param incident what is wrong, in words that do not change with each probe
 * @param stillDown whether it is half-open only for a moment, between probes that fail
 * @param heldByFleet whether the hold in force is the fleet's
 * @param refused the refusals of the present trouble, by the name and its keys
 * @param failing the share of the name's and its keys' recent calls that have failed, while it is closed
 * @param lastCall the latest call that counted, while it is not closed
 */
public record Snapshot(
        CircuitState state,
        Instant since,
        Optional<Instant> notClosedSince,
        String reason,
        Optional<Duration> retryAfter,
        boolean forced,
        Optional<Instant> heldUntil,
        Optional<Duration> holdTimeLeft,
        List<StateChange> history,
        Optional<Long> callsInWindow,
        Optional<Double> failureRate,
        Optional<Integer> limit,
        Optional<Integer> running,
        int waiting,
        Optional<String> lastFailure,
        long successes,
        long failures,
        long ignored,
        long rejected,
        long wouldReject,
        long fallbacks,
        long retries,
        Map<CircuitState, Long> transitions,
        String incident,
        boolean stillDown,
        boolean heldByFleet,
        Optional<Refused> refused,
        Optional<RecentFailures.Share> failing,
        Optional<LastCall> lastCall)
        implements CircuitBreakerSnapshot {

    /**
     * A run of refusals.
     *
     * @param lately whether there was one in the last 30 seconds
     * @param byCap whether the latest was by a closed breaker at its limit
     * @param key the key of the latest
     */
    public record Refused(
            long calls,
            Instant since,
            boolean lately,
            boolean byCap,
            @Nullable String key) {}

    public record LastCall(Instant at, boolean succeeded) {}

    /** Call it under the gate's lock. */
    static Snapshot of(Gate gate, long now) {
        Phase phase = gate.lifecycle.phase;
        Policy policy = gate.lifecycle.policy;
        Totals totals = gate.service.totals;
        Totals.Refusals refusals = totals.refusals;
        boolean closed = phase.state() == CircuitState.CLOSED;
        boolean recovering = !closed && phase.asksPolicy();
        boolean limits = recovering && policy.limit() > 0;
        Optional<String> seen = recovering ? policy.describe(now) : Optional.empty();
        // The adaptive policy becomes half-open soon after a failure, even where it has had no call to refuse.
        boolean inUse = refusals.isRecent(now) || (seen.isPresent() && now - phase.since() < Totals.LATELY);
        Optional<Window.Counts> window = closed && phase.asksPolicy() ? policy.window(now) : Optional.empty();
        Optional<Hold> hold = Optional.ofNullable(phase.hold());
        Optional<Integer> limit = Optional.of(limit(gate)).filter(most -> most > 0);
        return new Snapshot(
                phase.state(),
                Instant.ofEpochMilli(phase.sinceMillis()),
                closed ? Optional.empty() : Optional.of(Instant.ofEpochMilli(phase.troubleMillis())),
                seen.orElse(phase.reason()),
                Optional.ofNullable(gate.refusalOf(gate.imagined(), now))
                        .map(Refusal::waitNanos)
                        .filter(wait -> wait > 0)
                        .map(Duration::ofNanos),
                hold.isPresent(),
                hold.flatMap(Hold::until),
                hold.filter(it -> it.endsAt != Nanos.NEVER).map(it -> Duration.ofNanos(it.endsAt - now)),
                Collections.unmodifiableList(gate.service.history),
                window.map(Window.Counts::calls),
                window.filter(counts -> counts.calls()
                                >= gate.lifecycle.settings.config().minimumCalls())
                        .map(Window.Counts::failureRate),
                limit,
                limit.map(most -> running(gate)),
                gate.service.waiting(),
                gate.service.failures.latest(),
                totals.successes.sum(),
                totals.failures.sum(),
                totals.ignored.sum(),
                totals.rejected.sum(),
                totals.wouldReject.sum(),
                totals.fallbacks.sum(),
                totals.retries.sum(),
                totals.transitions,
                seen.orElse(closed || hold.isPresent() || phase.followsHold() ? phase.reason() : phase.cause()),
                recovering && inUse && gate.counting.failedLast && !limits && !phase.followsHold(),
                hold.filter(it -> it.fromFleet).isPresent(),
                Optional.of(refusals)
                        .filter(run -> run.isOf(phase, now))
                        .map(run -> new Refused(
                                totals.rejected.sum() - run.before(),
                                Instant.ofEpochMilli(run.sinceMillis()),
                                run.isRecent(now),
                                run.byCap(),
                                run.key())),
                closed ? gate.service.failures.share(phase.since(), now) : Optional.empty(),
                closed || !gate.counting.knowsLastCall(phase)
                        ? Optional.empty()
                        : Optional.of(new LastCall(
                                Instant.now().minusNanos(now - gate.counting.endedAt), !gate.counting.failedLast)));
    }

    /** Returns the lower of the cap and a learned limit, or zero if there is neither. */
    static int limit(Gate gate) {
        int cap = gate.lifecycle.settings.cap();
        int learned = gate.lifecycle.policy.limit();
        return cap == 0 || learned == 0 ? Math.max(cap, learned) : Math.min(cap, learned);
    }

    static int running(Gate gate) {
        return Math.max(gate.calls.slots, gate.lifecycle.policy.limit() > 0 ? gate.calls.probes : 0);
    }

    /** Returns the state as it holds through a whole incident: still open between probes that fail. */
    public CircuitState incidentState() {
        return stillDown ? CircuitState.OPEN : state;
    }

    @Override
    public long transitionsTo(CircuitState entered) {
        return transitions.getOrDefault(entered, 0L);
    }
}
