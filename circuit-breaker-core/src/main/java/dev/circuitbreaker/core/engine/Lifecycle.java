package dev.circuitbreaker.core.engine;

import static dev.circuitbreaker.core.CircuitState.CLOSED;
import static dev.circuitbreaker.core.CircuitState.HALF_OPEN;
import static dev.circuitbreaker.core.CircuitState.OPEN;

import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.core.rules.Policy;
import dev.circuitbreaker.core.rules.Thresholds;
import dev.circuitbreaker.core.rules.Verdict;
import dev.circuitbreaker.core.rules.adaptive.Adaptive;
import dev.circuitbreaker.core.util.Nanos;
import dev.circuitbreaker.core.util.Text;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * A gate's phase and policy, and every way in which they change: by a verdict, a command, new settings, or the end of a wait.
 * Each change is queued for the listeners. The gate's lock guards it, but its two volatile fields may be read without.
 */
final class Lifecycle {
    private final Gate gate;
    private final Service service;

    volatile Phase phase;
    /** Written after the phase that follows from them, so whoever sees the settings sees that phase too. */
    volatile Settings settings;

    Policy policy;

    Lifecycle(Gate gate, Service service) {
        this.gate = gate;
        this.service = service;
        Settings first = service.settings;
        long now = service.clock.now();
        Hold hold =
                first.hold() != null && now < first.hold().endsAt ? first.hold() : resumed(first, first.hold(), now);
        long millis = hold == null ? System.currentTimeMillis() : hold.givenMillis;
        this.policy = newPolicy(first.config(), now);
        this.phase = hold == null
                ? new Phase(CLOSED, "started", "", now, Nanos.NEVER, null, 0, false, millis, millis)
                : new Phase(
                        hold.command.state(),
                        hold.describe(),
                        "a hold",
                        now,
                        hold.endsAt,
                        hold,
                        0,
                        false,
                        millis,
                        millis);
        this.settings = first;
    }

    Policy newPolicy(CircuitBreakerConfig config, long now) {
        return config.isAdaptive() && !gate.isReplica
                ? new Adaptive(config, now)
                : new Thresholds(config, !service.clock.isManual(), now);
    }

    /** Returns whether a key is held by a command to itself, as against one to its name. */
    boolean hasOwnHold() {
        Hold hold = phase.hold();
        return hold != null && hold != settings.hold() && !hold.fromFleet;
    }

    /** Returns when a wait or a hold ends, or the policy wants another look. */
    long dueAt() {
        Phase current = phase;
        return current.asksPolicy() ? policy.dueAt() : current.until();
    }

    /** Does what has fallen due at {@link #dueAt}. */
    void onDue(long at) {
        Phase ended = phase;
        Hold beneath = ended.hold() == null ? null : resumed(settings, ended.hold(), at);
        if (ended.asksPolicy()) {
            follow(policy.onTime(at, gate.calls.awaited), at);
        } else if (beneath != null) {
            obey(beneath, at);
        } else if (ended.state() == CLOSED) {
            policy.close(at, gate.calls.awaited);
            enter(CLOSED, "protecting again after the hold ended", "", at, Nanos.NEVER, null, false);
        } else {
            policy.probe(at);
            String reason = ended.hold() != null
                    ? "probing after the hold ended"
                    : "probing after " + Text.roughly(at - ended.since()) + " open";
            enter(HALF_OPEN, reason, ended.cause(), at, Nanos.NEVER, null, false);
        }
    }

    /** Returns the fleet's hold, if it is still in force when a timed local hold has ended. */
    private static @Nullable Hold resumed(Settings settings, @Nullable Hold ended, long now) {
        Hold fleets = settings.fleetHold();
        return ended != null && ended.command.duration() != null && fleets != null && now < fleets.endsAt
                ? fleets
                : null;
    }

    void follow(@Nullable Verdict verdict, long at) {
        if (verdict == null) {
            return;
        }
        Phase from = phase;
        boolean wasClosed = from.state() == CLOSED;
        String cause = wasClosed ? verdict.reason() : from.cause();
        if (verdict.waitNanos() > 0) {
            String reason = wasClosed ? cause : verdict.reason() + "; it opened after: " + cause;
            enter(
                    verdict.to(),
                    reason,
                    cause,
                    at,
                    Math.min(Nanos.NEVER - 1, Nanos.after(at, verdict.waitNanos())),
                    null,
                    false);
        } else {
            // The adaptive policy moves between open and half-open with the same calls in flight.
            enter(verdict.to(), verdict.reason(), cause, at, Nanos.NEVER, null, !wasClosed && verdict.to() != CLOSED);
        }
    }

    void obey(Hold hold, long at) {
        policy.close(at, gate.calls.awaited);
        boolean holds = hold.endsAt > hold.givenAt;
        enter(
                hold.command.state(),
                hold.describe(),
                "a hold",
                at,
                holds ? hold.endsAt : Nanos.NEVER,
                holds ? hold : null,
                false);
    }

    void adopt(Settings latest, long at) {
        Settings before = settings;
        CircuitBreakerConfig config = latest.config();
        boolean recovering = phase.state() != CLOSED && phase.asksPolicy();
        if (config.isAdaptive() != before.config().isAdaptive()) {
            policy = newPolicy(config, at);
            if (recovering) {
                policy.probe(at);
                follow(phase.state() == OPEN ? new Verdict(HALF_OPEN, "probing under new settings") : null, at);
            }
        } else {
            policy.configure(config);
            if (latest.countsVersion() != before.countsVersion() && phase.state() == CLOSED) {
                policy.close(at, gate.calls.awaited);
            }
        }
        if (latest.hold() != null && latest.hold() != before.hold()) {
            obey(latest.hold(), at);
        }
        settings = latest;
    }

    private void enter(
            CircuitState state,
            String reason,
            String cause,
            long at,
            long until,
            @Nullable Hold hold,
            boolean keepsCalls) {
        Phase from = phase;
        long wall = System.currentTimeMillis();
        // A change that time has brought is dated to when it fell due, however much later it is noticed.
        long late = TimeUnit.NANOSECONDS.toMillis(service.clock.now() - at);
        long millis = hold != null && hold.givenAt == at
                ? hold.givenMillis
                : Math.min(wall, Math.max(from.sinceMillis(), wall - late));
        Phase to = new Phase(
                state,
                reason,
                cause,
                at,
                until,
                hold,
                from.number() + (keepsCalls ? 0 : 1),
                from.hold() != null && state == HALF_OPEN,
                millis,
                from.state() == CLOSED ? millis : from.troubleMillis());
        phase = to;
        gate.onChange(from, to);
    }
}
