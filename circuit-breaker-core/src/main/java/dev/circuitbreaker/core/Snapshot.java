package dev.circuitbreaker.core;

import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;

record Snapshot(
        CircuitState state,
        Instant since,
        String reason,
        Optional<Duration> retryAfter,
        boolean forced,
        Optional<Long> windowCalls,
        Optional<Double> failureRate,
        Optional<String> lastFailure,
        long successes,
        long failures,
        long ignored,
        long rejected,
        long fallbacks,
        Map<CircuitState, Long> transitions)
        implements CircuitBreakerSnapshot {

    static Snapshot of(StateMachine machine) {
        Phase phase = machine.current();
        Totals totals = machine.service.totals;
        Optional<Window.Counts> window = phase.window();
        return new Snapshot(
                phase.state(),
                Instant.ofEpochMilli(phase.sinceMillis),
                phase.reason,
                Optional.ofNullable(phase.peek()).flatMap(Refusal::retryAfter),
                phase.isForced(),
                window.map(Window.Counts::calls),
                window.filter(counts -> counts.calls() >= machine.config().minimumCalls())
                        .map(Window.Counts::failureRate),
                Optional.ofNullable(totals.lastFailure),
                totals.successes.sum(),
                totals.failures.sum(),
                totals.ignored.sum(),
                totals.rejected.sum(),
                totals.fallbacks.sum(),
                totals.transitions());
    }

    @Override
    public long transitionsTo(CircuitState state) {
        return transitions.getOrDefault(state, 0L);
    }
}
