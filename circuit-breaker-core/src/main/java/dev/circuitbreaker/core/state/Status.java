package dev.circuitbreaker.core.state;

import dev.circuitbreaker.core.rules.RecoveryRule;
import java.util.Optional;

/**
 * A breaker as it is at one moment.
 *
 * @param incident what is wrong, in words that do not change with each probe
 * @param stillDown whether it is half-open only for a moment, between probes that fail
 * @param refusal what its phase would refuse a call with, in either mode
 * @param limit the lower of {@code max-concurrent-calls} and a learned limit
 */
public record Status(
        Phase phase,
        String reason,
        String incident,
        boolean stillDown,
        Optional<Refusal> refusal,
        Optional<Integer> limit,
        Optional<Integer> running) {

    /** Reads the breaker, and announces nothing. */
    public static Status of(StateMachine machine) {
        return machine.read((phase, now) -> of(machine, phase, now));
    }

    private static Status of(StateMachine machine, Phase phase, long reading) {
        String reason = phase.reason;
        String incident = phase instanceof Open open ? open.cause : reason;
        boolean stillDown = false;
        int limit = machine.revision.maxCalls;
        int running = machine.slots.taken();
        if (phase instanceof Recovering probing) {
            RecoveryRule rule = probing.recovery;
            long now = machine.group.clock.orNow(reading);
            Optional<String> seen = rule.sees(now);
            incident = seen.orElse(probing.followsHold ? reason : probing.cause);
            reason = seen.map(it -> rule.limits() ? it + "; it opened after: " + probing.cause : it)
                    .orElse(reason);
            // The adaptive rule becomes half-open soon after a failure, even where it has had no call to refuse.
            boolean inUse = machine.group.totals.refusals.isRecent(now)
                    || (seen.isPresent() && now - phase.since < Refusals.LATELY);
            stillDown = inUse && machine.failedLast && !rule.limits() && !probing.followsHold;
            if (rule.limits()) {
                limit = limit == 0 ? rule.slots() : Math.min(limit, rule.slots());
                running = Math.max(running, probing.calls.slots.taken());
            }
        }
        return new Status(
                phase,
                reason,
                incident,
                stillDown,
                machine.refusalBy(phase, reading),
                limit == 0 ? Optional.empty() : Optional.of(limit),
                limit == 0 ? Optional.empty() : Optional.of(running));
    }
}
