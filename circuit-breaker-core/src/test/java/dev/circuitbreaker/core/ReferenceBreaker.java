package dev.circuitbreaker.core;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/**
 * The fixed rules as the manual states them, written for one thread with no thought of cost. It shares no code with the
 * breaker. Times are in seconds.
 */
final class ReferenceBreaker {
    /** An admitted call, and the stay in a state that admitted it. */
    record Call(int stay, long holdsSlotUntil, boolean counts) {}

    final List<CircuitState> announced = new ArrayList<>();
    CircuitState state = CircuitState.CLOSED;
    boolean held;
    long successes;
    long failures;
    long ignored;
    long rejected;
    long wouldReject;

    private final List<Boolean> failed = new ArrayList<>();
    private final List<Call> probes = new ArrayList<>();
    private CircuitBreakerConfig config;
    private long now;
    private long until;
    private int stay;
    private int goodProbes;

    ReferenceBreaker(CircuitBreakerConfig config) {
        this.config = config;
    }

    void tick(long seconds) {
        now += seconds;
        if (now >= until && state == CircuitState.OPEN) {
            enter(CircuitState.HALF_OPEN);
        } else if (now >= until && held) {
            enter(CircuitState.CLOSED);
        }
    }

    boolean canExecute() {
        return wouldAdmit() || (config.mode() == CircuitBreakerConfig.Mode.OBSERVE && !held);
    }

    private boolean wouldAdmit() {
        return state != CircuitState.OPEN
                && probes.stream().filter(probe -> now < probe.holdsSlotUntil).count() < config.halfOpenMaxAttempts();
    }

    Call start() {
        if (!canExecute()) {
            rejected++;
            return null;
        }
        Call call = new Call(stay, now + config.openTimeout().toSeconds(), wouldAdmit());
        if (!call.counts) {
            wouldReject++;
        } else if (state == CircuitState.HALF_OPEN) {
            probes.add(call);
        }
        return call;
    }

    void end(Call call, Outcome outcome) {
        if (!call.counts) {
            return;
        }
        probes.remove(call);
        if (outcome == Outcome.IGNORED) {
            ignored++;
            return;
        }
        boolean bad = outcome == Outcome.FAILURE;
        failures += bad ? 1 : 0;
        successes += bad ? 0 : 1;
        if (call.stay != stay || held) {
            return;
        }
        failed.add(bad);
        if (state == CircuitState.CLOSED ? trips() : bad) {
            enter(CircuitState.OPEN);
            until = now + config.openTimeout().toSeconds();
        } else if (state == CircuitState.HALF_OPEN && ++goodProbes >= config.successThreshold()) {
            enter(CircuitState.CLOSED);
        }
    }

    private boolean trips() {
        if (config.failureRateThreshold().isEmpty()) {
            return failed.size() - 1 - failed.lastIndexOf(false) >= config.failureThreshold();
        }
        List<Boolean> window = failed.subList(Math.max(0, failed.size() - config.windowCalls()), failed.size());
        return window.size() >= config.minimumCalls()
                && 100 * Collections.frequency(window, true)
                        >= config.failureRateThreshold().get() * window.size();
    }

    /** Zero seconds is a plain force. */
    void command(CircuitState to, long seconds) {
        enter(to);
        held = to == CircuitState.OPEN || seconds > 0;
        until = seconds > 0 ? now + seconds : Long.MAX_VALUE;
    }

    void reconfigure(CircuitBreakerConfig next) {
        boolean rate = next.failureRateThreshold().isPresent();
        if (rate != config.failureRateThreshold().isPresent() || (rate && next.windowCalls() != config.windowCalls())) {
            failed.clear();
        }
        config = next;
    }

    private void enter(CircuitState next) {
        if (next != state) {
            announced.add(next);
        }
        state = next;
        held = false;
        stay++;
        goodProbes = 0;
        failed.clear();
        probes.clear();
    }
}
