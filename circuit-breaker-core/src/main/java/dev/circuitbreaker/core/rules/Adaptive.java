package dev.circuitbreaker.core.rules;

import static dev.circuitbreaker.core.CircuitState.CLOSED;
import static dev.circuitbreaker.core.CircuitState.HALF_OPEN;
import static dev.circuitbreaker.core.CircuitState.OPEN;

import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.core.Outcome;
import dev.circuitbreaker.core.util.Clock;
import dev.circuitbreaker.core.util.Text;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The adaptive rule once it has found trouble. It has two parts, which come and go independently. An {@link Outage} thins
 * calls to probes while none succeeds, and that is open. A {@link Limit} caps the calls in flight, and that is half-open.
 * With neither, the breaker closes. {@link Signs} watches the calls in every state, and says when a part is called for.
 */
final class Adaptive implements RecoveryRule {
    private static final Duration LONGEST_WAIT = Duration.ofMinutes(2);

    private final Signs signs;
    private final Latency latency;
    private final Backlog backlog;
    private CircuitBreakerConfig config;
    private @Nullable Outage outage;
    private @Nullable Limit limit;

    /** Whether the limit has had to hold back a queue, and not only calls that hang. */
    private boolean overloaded;

    /** Whether the limit began with calls that hang, and no outage has ended since. */
    private boolean hangs;

    /** Calls have piled up with no answer to show a queue. If the next answer is quick, they only hung. */
    private boolean unanswered;

    private final long began;

    /** No call has ended since the hold or the wait that it follows. */
    private boolean untried;

    /** {@code sign} is what ended the closed phase, or null after a hold or another rule's wait. */
    Adaptive(Signs signs, Signs.@Nullable Sign sign, CircuitBreakerConfig config, long now) {
        this.signs = signs;
        this.latency = signs.latency;
        this.backlog = signs.backlog;
        this.config = config;
        this.began = now;
        this.untried = sign == null;
        if (sign == null || sign == Signs.Sign.FAILURES) {
            Outage found = beginOutage(now);
            if (sign == null) {
                found.awaitProbe(now);
            }
        } else {
            beginLimit(sign == Signs.Sign.QUEUE, now);
        }
    }

    Adaptive under(CircuitBreakerConfig changed) {
        config = changed;
        if (outage != null) {
            outage.longestWait = Clock.nanos(config.maxOpenTimeout().orElse(LONGEST_WAIT));
        }
        return this;
    }

    private Outage beginOutage(long now) {
        Outage begun = new Outage(Clock.nanos(config.maxOpenTimeout().orElse(LONGEST_WAIT)), now);
        begun.onFailure(untried ? 0 : Rules.askedWait(signs.lastFailure, config), now);
        outage = begun;
        return begun;
    }

    /** Behind a queue it starts low, so that the queue drains. Calls that merely hang may keep a few times the usual slots. */
    private void beginLimit(boolean queue, long now) {
        overloaded = queue
                || !latency.isKnown()
                || (outage == null
                        && (latency.isSlow(latency.recent, latency.usual) || latency.recent > latency.timeout() / 2));
        int running = backlog.running();
        double size = overloaded
                ? Math.min(running / 8.0, 2 * backlog.usualRunning())
                : Math.min(running / 2.0, 2.5 * backlog.usualRunning());
        double unloaded = latency.isKnown() ? latency.usual : Double.POSITIVE_INFINITY;
        // Where most calls hang, a short run of successes comes by chance, so this trial is a long one.
        limit = new Limit(latency, backlog, size + 1, unloaded, overloaded ? 0 : 3 * Limit.ROUND, now / 1e9);
        hangs = !queue;
        // With few answers so far, nothing speaks of a queue.
        overloaded &= queue || latency.isKnown();
        unanswered = queue
                && !latency.isSlow(latency.recent, latency.usual)
                && signs.isSilent(now - (long) (latency.usual * 1e9));
    }

    /** A service that is just back may be cold. */
    private void beginTrial(long now) {
        double size = 2 * backlog.usualRunning() + Limit.ROUND / 2.0;
        limit = new Limit(latency, backlog, size, Math.max(latency.usual, latency.recent), Limit.ROUND, now / 1e9);
        overloaded = false;
    }

    @Override
    public CallWatcher onStart(long now) {
        if (outage != null) {
            outage.onCall(true, now);
        }
        CallWatcher batch = signs.watch(now, false);
        return (outcome, ending, start, end) -> {
            long timeouts = signs.timeouts;
            batch.onEnd(outcome, ending, start, end);
            if (outcome == Outcome.SUCCESS) {
                succeeded(start, end);
            } else if (outcome.isFailure() || signs.timeouts != timeouts) {
                failed(outcome, signs.timeouts != timeouts, end);
            } else if (outage != null && outage.awaitsProbe) {
                outage.awaitProbe(end);
            }
        };
    }

    private void succeeded(long start, long now) {
        untried = false;
        if (unanswered && limit != null && !latency.isSlow((now - start) / 1e9, latency.usual)) {
            beginTrial(now);
        }
        unanswered = false;
        if (outage != null) {
            outage = null;
            signs.forgetFailures(start);
            hangs = false;
            if (limit == null) {
                beginTrial(now);
            } else if (limit.isOnTrial()) {
                limit.cleanFrom = now / 1e9;
            }
        } else if (limit != null) {
            // Calls from before the limit are still draining.
            if (backlog.running() > 2 * limit.slots() + 1 && signs.lateAt > start) {
                limit.cleanFrom = signs.lateAt / 1e9;
            }
            limit.onSuccess(start / 1e9, now / 1e9);
        }
    }

    private void failed(Outcome outcome, boolean timedOut, long now) {
        untried = false;
        if (outage != null) {
            outage.onFailure(Rules.askedWait(outcome, config), now);
        }
        if (limit != null && timedOut) {
            limit.onTimeout(signs.mostHang(now));
        }
    }

    @Override
    public void onSilence(long now) {
        signs.onSlowCall(now);
        failed(Outcome.FAILURE, true, now);
    }

    @Override
    public @Nullable Verdict onSuccess(long now) {
        // Only a key's success, which stands in for a probe after a hold, leaves the outage in place.
        return outage != null ? Verdict.close("calls with keys succeed") : null;
    }

    @Override
    public void onRefusal(long now) {
        if (outage != null) {
            outage.onCall(false, now);
        }
        if (limit != null) {
            limit.onRefusal(now / 1e9);
        }
    }

    @Override
    public @Nullable Verdict review(CircuitState state, long now) {
        if (outage == null && signs.allFail) {
            beginOutage(now);
        }
        if (limit == null && signs.mostHang(now)) {
            beginLimit(false, now);
        }
        if (outage != null && now >= outage.idleAt()) {
            outage.awaitProbe(now);
        } else if (limit != null
                && outage == null
                && (limit.hasPassed(now / 1e9) || signs.silenceEnded || now >= dueAt())) {
            limit = null;
        }
        CircuitState wanted =
                outage == null && limit == null ? CLOSED : outage == null || outage.awaitsProbe ? HALF_OPEN : OPEN;
        if (wanted == CLOSED) {
            return Verdict.close(
                    (signs.isSilent(began) ? "nothing needs refusing, " : "it answers all the calls sent, ")
                            + Text.roughly(now - began) + " after it opened");
        }
        return wanted == state ? null : new Verdict(wanted, describe(now));
    }

    @Override
    public long dueAt() {
        if (outage != null) {
            return outage.idleAt();
        }
        return limit == null || signs.manyHang() ? Clock.NEVER : (long) Math.ceil(limit.needlessAt() * 1e9);
    }

    @Override
    public long untilProbe(long now) {
        return outage == null ? 0 : outage.untilProbe(now);
    }

    @Override
    public int slots() {
        return limit == null ? Integer.MAX_VALUE : limit.slots();
    }

    @Override
    public boolean limits() {
        return limit != null && outage == null;
    }

    /** Longer than the timeout, so that only a call that has no timeout, or is lost, gives up its slot. */
    @Override
    public long patience() {
        return (long) (1e9 * (Double.isFinite(latency.timeout()) ? 1.25 * latency.timeout() : 4 * latency.bearable()));
    }

    @Override
    public Optional<String> sees(long now) {
        return untried ? Optional.empty() : Optional.of(describe(now));
    }

    private String describe(long now) {
        if (limit == null || outage != null) {
            return signs.describeFailures(now);
        }
        String sends = "it sends " + Text.count(limit.slots(), "call", "calls") + " at once";
        if (unanswered) {
            return "calls pile up unanswered: " + sends;
        }
        if (overloaded || limit.foundQueue) {
            return "overloaded: " + sends + ", and answers take " + Signs.spell(latency.recent) + " against a usual "
                    + Signs.spell(latency.usual);
        }
        return (hangs || signs.manyHang() || signs.isSilent(began) ? signs.describeFailures(now) : "recovering") + ": "
                + sends;
    }
}
