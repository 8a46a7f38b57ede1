package dev.circuitbreaker.core.state;

import dev.circuitbreaker.core.rules.RecoveryRule;
import java.util.Optional;

/**
 * A breaker as it is at one moment.
 *
 * @param refusal what its phase would refuse a call with, in either mode
 * @param limit the lower of {@code max-concurrent-calls} and a learned limit
 */
public record Status(
        Phase phase, String reason, Optional<Refusal> refusal, Optional<Integer> limit, Optional<Integer> running) {

    /** Reads the breaker, and announces nothing. */
    public static Status of(StateMachine machine) {
        return machine.read((phase, now) -> of(machine, phase, now));
    }

    private static Status of(StateMachine machine, Phase phase, long now) {
        String reason = phase.reason;
        int limit = machine.revision.maxCalls;
        int running = machine.slots.taken();
        if (phase instanceof Recovering probing) {
            RecoveryRule rule = probing.recovery;
            reason = rule.reason(probing.cause, machine.group.clock.orNow(now)).orElse(reason);
            if (rule.limits()) {
                limit = limit == 0 ? rule.slots() : Math.min(limit, rule.slots());
                running = Math.max(running, probing.calls.slots.taken());
            }
        }
        return new Status(
                phase,
                reason,
                machine.refusalBy(phase, now),
                limit == 0 ? Optional.empty() : Optional.of(limit),
                limit == 0 ? Optional.empty() : Optional.of(running));
    }
}
