package dev.circuitbreaker.core.state;

import dev.circuitbreaker.core.CircuitBreakerException.Kind;
import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.core.Outcome;
import dev.circuitbreaker.core.rules.RecoveryRule;
import dev.circuitbreaker.core.rules.Rules;
import dev.circuitbreaker.core.util.Clock;
import dev.circuitbreaker.core.util.Text;
import java.time.Duration;

/** Refuses every call until its wait is over. There is no timer: the next caller or reader ends it. */
final class Open extends Phase {
    private static final Duration LONGEST_ASKED_WAIT = Duration.ofMinutes(10);

    /** Why the outage began, which stays part of the reason while probes fail. */
    final String cause;

    final RecoveryRule recovery;
    /** The end of the part of the wait that the service asked for, which the rule may not cut short. */
    private final long askedUntil;

    private volatile long until;
    private volatile long lastCallAt;

    private Open(String cause, String reason, long since, long wait, long asked, RecoveryRule recovery) {
        super(CircuitState.OPEN, asked > wait ? reason + ", and the service asked for a wait" : reason, since);
        this.cause = cause;
        this.recovery = recovery;
        this.lastCallAt = since;
        this.askedUntil = Clock.after(since, asked);
        this.until = Clock.after(since, Math.max(wait, asked));
    }

    /** Returns the phase that follows when the rule of {@code from} says "open" on the outcome {@code last}. */
    static Open after(Phase from, Rules rules, String verdict, Outcome last, long since) {
        String cause = from instanceof HalfOpen probing ? probing.cause : verdict;
        RecoveryRule recovery = rules.recovery(
                from instanceof HalfOpen probing ? probing.recovery : ((Closed) from).rule.recovery(since), since);
        long asked = Math.min(
                Clock.nanos(last.retryAfter()),
                Clock.nanos(rules.config().maxOpenTimeout().orElse(LONGEST_ASKED_WAIT)));
        String reason = from instanceof HalfOpen ? verdict + "; it opened after: " + cause : verdict;
        return new Open(cause, reason, since, recovery.nextWait(since), asked, recovery);
    }

    /** Returns the phase that follows the wait. */
    HalfOpen next(Rules rules) {
        String reason = "probing after " + Text.roughly(Duration.ofNanos(until - since)) + " open";
        return new HalfOpen(rules, recovery, cause, reason, until, until - since, lastCallAt);
    }

    @Override
    Refusal refusal(long now) {
        return new Refusal(Kind.OPEN, CircuitState.OPEN, Math.max(1, until - Math.max(since, now)));
    }

    @Override
    void onRefusal(long now) {
        // Only dropping keys reads this, so threads need not fight over it at every call.
        if (now - lastCallAt > (until - since) >> 4) {
            lastCallAt = now;
        }
        if (recovery.onRefusal(now - since, now) && now >= askedUntil) {
            until = now;
        }
    }

    @Override
    long dueAt() {
        return until;
    }
}
