package dev.circuitbreaker.core.rules.adaptive;

import static dev.circuitbreaker.core.CircuitState.CLOSED;
import static dev.circuitbreaker.core.CircuitState.HALF_OPEN;
import static dev.circuitbreaker.core.CircuitState.OPEN;

import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.CircuitBreakerException;
import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.core.Outcome;
import dev.circuitbreaker.core.rules.Policy;
import dev.circuitbreaker.core.rules.Refusal;
import dev.circuitbreaker.core.rules.Sample;
import dev.circuitbreaker.core.rules.Verdict;
import dev.circuitbreaker.core.util.Nanos;
import dev.circuitbreaker.core.util.Text;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The adaptive preset. In trouble it has two parts, which come and go independently. An {@link Outage} thins
 * calls to probes while none succeeds, and that is open. A {@link Limit} caps the calls in flight, and that is half-open.
 * With neither, the breaker closes. {@link Detector} watches the calls in every state, and says when a part is called for.
 */
public final class Adaptive implements Policy {
    private static final Duration LONGEST_WAIT = Duration.ofMinutes(2);

    /** A call that never reports stops counting as in flight after this long, or longer under a long timeout. */
    private static final long FORGET = 90 * Nanos.SECOND;

    private final Detector detector;
    private final Latency latency;
    private final Backlog backlog;
    private CircuitBreakerConfig config;
    private @Nullable Outage outage;
    private @Nullable Limit limit;

    private long began;
    private CircuitState state = CLOSED;

    /** No call has ended since the hold or the wait that it follows. */
    private boolean untried;

    public Adaptive(CircuitBreakerConfig config, long now) {
        this.detector = new Detector(now);
        this.latency = detector.latency;
        this.backlog = detector.backlog;
        this.config = config;
        configure(config);
        close(now, 0);
    }

    @Override
    public void configure(CircuitBreakerConfig changed) {
        config = changed;
        latency.giveTimeout(Math.min(
                config.callTimeout().map(Nanos::of).orElse(Nanos.NEVER),
                config.slowCallThreshold().map(Nanos::of).orElse(Nanos.NEVER)));
        if (outage != null) {
            outage.longestWait = Nanos.of(config.maxOpenTimeout().orElse(LONGEST_WAIT));
        }
    }

    @Override
    public void close(long now, int inFlight) {
        backlog.running = inFlight;
        detector.close(now);
        state = CLOSED;
        outage = null;
        limit = null;
        untried = false;
    }

    @Override
    public void probe(long now) {
        began = now;
        untried = true;
        state = HALF_OPEN;
        beginOutage(now).awaitProbe(now);
    }

    private Verdict trip(Detector.Sign sign, long now) {
        String reason = sign == Detector.Sign.QUEUE
                ? backlog.running + " calls have piled up, and their queue keeps growing"
                : detector.describeFailures(now);
        began = now;
        if (sign == Detector.Sign.FAILURES) {
            beginOutage(now);
        } else {
            beginLimit(sign == Detector.Sign.QUEUE, now);
        }
        state = outage != null ? OPEN : HALF_OPEN;
        return new Verdict(state, reason);
    }

    private Outage beginOutage(long now) {
        Outage begun = new Outage(Nanos.of(config.maxOpenTimeout().orElse(LONGEST_WAIT)), now);
        begun.onFailure(untried ? 0 : Policy.askedWait(detector.lastFailure, config), now);
        outage = begun;
        return begun;
    }

    /** Behind a queue it starts low, so that the queue drains. Calls that merely hang keep up to twice the usual slots. */
    private void beginLimit(boolean queue, long now) {
        boolean steered =
                queue || !latency.isKnown() || (outage == null && latency.isSlow(latency.recent, latency.usual));
        double size = Math.min(backlog.running / (steered ? 6.0 : 2.0), 2 * backlog.usualRunning()) + 1;
        // Where most calls hang, a short run of successes comes by chance, so this trial is a long one.
        limit = new Limit(latency, backlog.usualRunning(), size, steered ? 0 : 3 * Limit.ROUND, now * 1e-9);
        limit.hasSeenQueue = queue;
    }

    @Override
    public Object onStart(long now, int inFlight) {
        backlog.running = inFlight;
        if (outage != null) {
            outage.onCall(true, now);
        }
        return detector.onStart(now, state == CLOSED);
    }

    @Override
    public @Nullable Verdict onEnd(Sample sample, int inFlight) {
        backlog.running = inFlight;
        long now = sample.end();
        Outcome outcome = sample.outcome();
        if (sample.kind() == Sample.Kind.SLOW) {
            return sample.current() ? onOverdue(now, inFlight) : null;
        }
        if (!sample.first() || !(sample.note() instanceof Detector.Batch batch)) {
            return null;
        }
        double timeouts = detector.timeouts;
        batch.onEnd(outcome, sample.kind(), sample.start(), now);
        if (!sample.current()) {
            return null;
        }
        if (state == CLOSED) {
            return detector.allFail ? trip(Detector.Sign.FAILURES, now) : null;
        }
        if (outcome == Outcome.SUCCESS) {
            succeeded(sample.start(), now);
        } else if (outcome.isFailure() || detector.timeouts != timeouts) {
            failed(outcome, detector.timeouts - timeouts, now);
        } else if (outage != null && outage.awaitsProbe) {
            outage.awaitProbe(now);
        }
        return review(now);
    }

    private void succeeded(long start, long now) {
        untried = false;
        if (outage != null) {
            outage = null;
            detector.forgetFailures(start);
            // A service that is just back may be cold.
            double usual = backlog.usualRunning();
            limit = limit != null
                    ? limit
                    : new Limit(latency, usual, 2 * usual + Limit.ROUND / 2.0, Limit.ROUND, now * 1e-9);
            limit.cleanFrom = now * 1e-9;
        } else if (limit != null) {
            // Calls from before the limit are still draining.
            if (backlog.running > 2 * limit.slots() + 1 && detector.lateAt > start) {
                limit.cleanFrom = detector.lateAt * 1e-9;
            }
            limit.onSuccess(start * 1e-9, now * 1e-9);
        }
    }

    private void failed(Outcome outcome, double timeouts, long now) {
        untried = false;
        if (outage != null) {
            outage.onFailure(Policy.askedWait(outcome, config), now);
        }
        if (limit != null && timeouts > 0) {
            limit.onTimeout(timeouts, detector.mostHang(now));
        }
    }

    @Override
    public @Nullable Verdict onOverdue(long now, int inFlight) {
        backlog.running = inFlight;
        detector.onSlowCall(now);
        if (state == CLOSED) {
            return detector.allFail ? trip(Detector.Sign.FAILURES, now) : null;
        }
        failed(Outcome.FAILURE, 1, now);
        return review(now);
    }

    @Override
    public Verdict onKeySuccess(long now) {
        close(now, backlog.running);
        return new Verdict(CLOSED, "calls with keys succeed");
    }

    @Override
    public void onRefusal(long now) {
        if (outage != null) {
            outage.onCall(false, now);
        }
        if (limit != null) {
            limit.onRefusal(now * 1e-9);
        }
    }

    @Override
    public @Nullable Verdict onTime(long now, int inFlight) {
        backlog.running = inFlight;
        if (state != CLOSED) {
            return review(now);
        }
        Detector.Sign sign = detector.look(now);
        return sign == null ? null : trip(sign, now);
    }

    private @Nullable Verdict review(long now) {
        if (outage == null && detector.allFail) {
            beginOutage(now);
        }
        if (limit == null && detector.mostHang(now)) {
            beginLimit(false, now);
        }
        if (outage != null && now >= outage.idleAt()) {
            outage.awaitProbe(now);
        } else if (limit != null
                && outage == null
                && (limit.hasPassed(now * 1e-9) || detector.silenceEnded || now >= dueAt())) {
            limit = null;
        }
        CircuitState wanted =
                outage == null && limit == null ? CLOSED : outage == null || outage.awaitsProbe ? HALF_OPEN : OPEN;
        if (wanted == state) {
            return null;
        }
        state = wanted;
        if (wanted != CLOSED) {
            return new Verdict(wanted, reason(now));
        }
        close(now, backlog.running);
        return new Verdict(
                CLOSED,
                (detector.isSilent(began) ? "nothing needs refusing, " : "it answers all the calls sent, ")
                        + Text.roughly(now - began) + " after it opened");
    }

    @Override
    public long dueAt() {
        if (outage != null) {
            return outage.idleAt();
        }
        return limit == null || detector.manyHang() ? Nanos.NEVER : (long) Math.ceil(limit.needlessAt() * 1e9);
    }

    @Override
    public @Nullable Refusal refusal(long now, int probes) {
        long wait = outage == null ? 0 : outage.untilProbe(now);
        if (wait == 0 && (limit == null || probes < limit.slots())) {
            return null;
        }
        if (state == OPEN) {
            return new Refusal(CircuitBreakerException.Kind.OPEN, OPEN, wait);
        }
        return outage == null ? Refusal.limit(state) : Refusal.PROBING;
    }

    @Override
    public int limit() {
        return limit != null && outage == null ? limit.slots() : 0;
    }

    @Override
    public boolean hasFailures() {
        return state != CLOSED || detector.hasFailures();
    }

    /** Longer than the timeout, so that only a call that has no timeout, or is lost, gives up its slot. */
    @Override
    public long patience() {
        long patience =
                (long) (1e9 * (Double.isFinite(latency.timeout()) ? 1.25 * latency.timeout() : 4 * latency.bearable()));
        return state == CLOSED ? Math.max(FORGET, patience) : patience;
    }

    @Override
    public Optional<String> describe(long now) {
        return untried || state == CLOSED ? Optional.empty() : Optional.of(reason(now));
    }

    private String reason(long now) {
        if (limit == null || outage != null) {
            return detector.describeFailures(now);
        }
        String sends = "it sends " + Text.count(limit.slots(), "call", "calls") + " at once";
        if (limit.hasSeenQueue && !detector.manyHang()) {
            return "overloaded: " + sends + ", and answers take " + Detector.spell(latency.recent);
        }
        return (detector.hangsLately(now) ? detector.describeFailures(now) : "recovering") + ": " + sends;
    }
}
