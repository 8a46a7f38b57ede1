package dev.circuitbreaker.core.state;

import dev.circuitbreaker.core.CircuitBreakerException.Kind;
import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.core.rules.RecoveryRule;
import dev.circuitbreaker.core.rules.Rules;
import dev.circuitbreaker.core.util.Clock;
import dev.circuitbreaker.core.util.Text;
import java.time.Duration;

/** Refuses every call until its wait is over.  */
final class Open extends Phase {

    /** Why the outage began, which stays part of the reason while probes fail. */
    final String cause;

    final RecoveryRule recovery;
    private final long until;
    private volatile long lastCallAt;

    Open(String cause, String reason, long since, long wait, long asked, RecoveryRule recovery) {
        super(CircuitState.OPEN, asked > wait ? reason + ", and the service asked for a wait" : reason, since);
        this.cause = cause;
        this.recovery = recovery;
        this.lastCallAt = since;

        this.until = Clock.after(since, Math.max(wait, asked));
    }

    /** Returns the phase that follows the wait. */
    Recovering next(Rules rules) {
        String reason = "probing after " + Text.roughly(Duration.ofNanos(until - since)) + " open";
        return new Recovering(rules, recovery, cause, reason, until, until - since, lastCallAt);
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
    }

    @Override
    long dueAt() {
        return until;
    }
}
