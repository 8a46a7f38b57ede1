package dev.circuitbreaker.core;

import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;

record Snapshot(
        CircuitState state,
        Instant since,
        String reason,
        Optional<Duration> retryAfter,
        boolean forced,
        Optional<Instant> heldUntil,
        Optional<Duration> holdTimeLeft,
        List<StateChange> history,
        Optional<Long> callsInWindow,
        Optional<Double> failureRate,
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
        Phase phase = machine.current();
        Totals totals = machine.service.totals;
        Optional<Window.Counts> window = phase.window();
        Optional<Held> timed =
                phase instanceof Held held && held.order.until().isPresent() ? Optional.of(held) : Optional.empty();
        return new Snapshot(
                phase.state(),
                Instant.ofEpochMilli(phase.sinceMillis),
                phase.reason,
                Optional.ofNullable(phase.peek()).flatMap(Refusal::retryAfter),
                phase instanceof Held,
                timed.flatMap(held -> held.order.until()),
                timed.map(Held::timeLeft),
                Collections.unmodifiableList(machine.service.history),
                window.map(Window.Counts::calls),
                window.filter(counts -> counts.calls() >= machine.config().minimumCalls())
                        .map(Window.Counts::failureRate),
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
