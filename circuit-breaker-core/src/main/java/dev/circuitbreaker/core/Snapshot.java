package dev.circuitbreaker.core;

import dev.circuitbreaker.core.rules.Window;
import dev.circuitbreaker.core.state.ActiveHold;
import dev.circuitbreaker.core.state.BreakerGroup;
import dev.circuitbreaker.core.state.Phase;
import dev.circuitbreaker.core.state.StateMachine;
import dev.circuitbreaker.core.state.Status;
import dev.circuitbreaker.core.state.Totals;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;

record Snapshot(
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

        Map<CircuitState, Long> transitions)
        implements CircuitBreakerSnapshot {

    static Snapshot of(StateMachine machine) {
        Status status = Status.of(machine);
        Phase phase = status.phase();
        BreakerGroup group = machine.group;
        Totals totals = group.totals;
        Optional<Window.Counts> window = phase.window();
        Optional<ActiveHold> timed = phase.hold().filter(hold -> hold.until().isPresent());
        return new Snapshot(
                phase.state,
                phase.began(),
                phase.notClosedSince(),
                status.reason(),
                status.refusal()
                        .filter(refusal -> refusal.waitNanos > 0)
                        .map(refusal -> Duration.ofNanos(refusal.waitNanos)),
                phase.hold().isPresent(),
                timed.flatMap(ActiveHold::until),
                timed.map(hold -> hold.timeLeft(group.clock.now())),
                group.history(),
                window.map(Window.Counts::calls),
                window.filter(counts -> counts.calls() >= group.config().minimumCalls())
                        .map(Window.Counts::failureRate),
                status.limit(),
                status.running(),
                group.waiting.get(),
                Optional.ofNullable(totals.lastFailure),
                totals.successes.sum(),
                totals.failures.sum(),
                totals.ignored.sum(),
                totals.rejected.sum(),
                totals.wouldReject.sum(),
                totals.fallbacks.sum(),
                totals.transitions());
    }

    @Override
    public long transitionsTo(CircuitState state) {
        return transitions.getOrDefault(state, 0L);
    }
}
