package dev.circuitbreaker.core.state;

import dev.circuitbreaker.core.CircuitBreakerException.Kind;
import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.core.rules.Rules;
import dev.circuitbreaker.core.util.Clock;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Open or closed because somebody said so, whatever the calls show. */
final class Held extends Phase {

    final ActiveHold hold;

    Held(ActiveHold hold) {
        super(hold.command.state(), hold.describe(), hold.givenAt);
        this.hold = hold;
    }

    /** Returns the phase that follows a timed hold. */
    Phase next(Rules rules) {
        if (state == CircuitState.CLOSED) {
            return new Closed(rules, "protecting again after the hold ended", hold.endsAt);
        }
        Recovering probing = new Recovering(
                rules, null, "a hold", "probing after the hold ended", hold.endsAt, hold.endsAt - since, hold.endsAt);
        probing.followsHold = true;
        return probing;
    }

    @Override
    @Nullable
    Refusal refusal(long now) {
        if (state == CircuitState.CLOSED) {
            return null;
        }
        return hold.endsAt == Clock.NEVER
                ? Refusal.FORCED
                : new Refusal(Kind.FORCED, state, hold.timeLeft(now).toNanos());
    }

    @Override
    long dueAt() {
        return hold.endsAt;
    }

    @Override
    public Optional<ActiveHold> hold() {
        return Optional.of(hold);
    }
}
