package dev.circuitbreaker.core.rules;

import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.core.Outcome;
import dev.circuitbreaker.core.util.Nanos;
import dev.circuitbreaker.core.util.Text;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** Opens and closes by the numbers in the settings: failures in a row or a failure rate, a wait, and then probes. */
public final class Thresholds implements Policy {
    /** The share by which a longer wait is cut at random, so that instances that opened together do not probe together. */
    private static final double JITTER = 0.2;

    private final boolean jitters;
    private CircuitBreakerConfig config;
    /** Null under the rule of failures in a row. */
    private @Nullable Window window;

    private boolean probing;
    /** Failures in a row while closed, and failed probes while probing. */
    private int failures;

    private int goodProbes;
    private double backOff = 1;

    public Thresholds(CircuitBreakerConfig config, boolean jitters, long now) {
        this.config = config;
        this.jitters = jitters;
        this.window = newWindow(now);
    }

    private @Nullable Window newWindow(long now) {
        if (config.failureRateThreshold().isEmpty()) {
            return null;
        }
        return config.windowDuration()
                .<Window>map(span -> new Window.OfTime(span, now))
                .orElseGet(() -> new Window.OfCalls(config.windowCalls()));
    }

    /** Returns whether what was counted under one set of settings means the same under another. */
    public static boolean countAlike(CircuitBreakerConfig one, CircuitBreakerConfig other) {
        return countedBy(one).equals(countedBy(other));
    }

    private static Object countedBy(CircuitBreakerConfig config) {
        return config.failureRateThreshold().isEmpty()
                ? config.isAdaptive()
                : config.windowDuration().<Object>map(span -> span).orElse(config.windowCalls());
    }

    @Override
    public void configure(CircuitBreakerConfig changed) {
        config = changed;
    }

    @Override
    public void close(long now, int inFlight) {
        window = newWindow(now);
        probing = false;
        failures = 0;
        backOff = 1;
    }

    @Override
    public void probe(long now) {
        probing = true;
        failures = 0;
        goodProbes = 0;
    }

    @Override
    public @Nullable Refusal refusal(long now, int probes) {
        return probing && probes >= config.halfOpenMaxAttempts() ? Refusal.PROBING : null;
    }

    @Override
    public long patience() {
        return probing ? Nanos.of(config.openTimeout()) : Nanos.NEVER;
    }

    @Override
    public @Nullable Verdict onEnd(Sample sample, int inFlight) {
        Outcome outcome = sample.outcome();
        if (!sample.current() || outcome == Outcome.IGNORED || !(probing ? sample.first() : sample.last())) {
            return null;
        }
        if (probing) {
            return outcome.isFailure() ? probeFailed(outcome) : probeSucceeded(sample.end());
        }
        if (window == null) {
            failures = outcome.isFailure() ? failures + 1 : 0;
            int most = config.failureThreshold();
            return failures < most ? null : open(Text.count(most, "failure", "failures") + " in a row", outcome);
        }
        // Even a success can open it, by bringing enough calls or pushing out older successes.
        window.add(outcome.isFailure(), sample.end());
        if (window.failures == 0 || window.calls < config.minimumCalls()) {
            return null;
        }
        double rate = window.counts(sample.end()).failureRate();
        return rate < config.failureRateThreshold().orElseThrow()
                ? null
                : open(
                        window.failures + " of the last " + Text.count(window.calls, "call", "calls") + " failed ("
                                + Math.round(rate) + "%)",
                        outcome);
    }

    @Override
    public @Nullable Verdict onKeySuccess(long now) {
        return probeSucceeded(now);
    }

    private @Nullable Verdict probeSucceeded(long now) {
        if (++goodProbes < config.successThreshold()) {
            return null;
        }
        close(now, 0);
        return new Verdict(CircuitState.CLOSED, Text.count(goodProbes, "probe", "probes") + " succeeded");
    }

    private @Nullable Verdict probeFailed(Outcome outcome) {
        failures++;
        double share = 100.0 * failures / ((long) failures + config.successThreshold());
        return share < config.halfOpenFailureRate().orElse(0.0)
                ? null
                : open(failures == 1 ? "a probe failed" : failures + " probes failed", outcome);
    }

    private Verdict open(String reason, Outcome last) {
        long wait = Nanos.of(config.openTimeout());
        if (probing && config.maxOpenTimeout().isPresent()) {
            backOff *= 2;
            double full = Math.min(
                    wait * backOff, (double) Nanos.of(config.maxOpenTimeout().get()));
            wait = Math.max(1, (long)
                    (full * (1 - (jitters ? ThreadLocalRandom.current().nextDouble(JITTER) : 0))));
        }
        long asked = Policy.askedWait(last, config);
        return new Verdict(
                CircuitState.OPEN,
                asked > wait ? reason + ", and the service asked for a wait" : reason,
                Math.max(wait, asked));
    }

    @Override
    public boolean isAtRest() {
        return !probing && (window == null ? failures == 0 : window.isAtRest());
    }

    @Override
    public boolean hasFailures() {
        return probing || (window == null ? failures > 0 : window.failures > 0);
    }

    @Override
    public Optional<Window.Counts> window(long now) {
        return Optional.ofNullable(window).map(it -> it.counts(now));
    }
}
