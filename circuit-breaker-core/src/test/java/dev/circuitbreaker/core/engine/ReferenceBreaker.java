package dev.circuitbreaker.core.engine;

import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.core.Outcome;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/**
 * The fixed rules as the manual states them, written for one thread with no thought of cost. It shares no code with the
 * breaker. Times are in milliseconds, and the clock stops only at whole seconds.
 */
final class ReferenceBreaker {
    /** An admitted call, and the stay in a state that admitted it. */
    static final class Call {
        int stay;
        long holdsSlotUntil;
        long slowAt;
        boolean counts;
        /** The call that counts in its place. */
        Call outer;

        boolean innerFailed;
    }

    private record Result(long second, boolean failed) {}

    final List<CircuitState> announced = new ArrayList<>();
    CircuitState state = CircuitState.CLOSED;
    boolean held;
    long successes;
    long failures;
    long ignored;
    long rejected;
    long wouldReject;

    private final ReferenceBreaker name;
    private final List<Result> results = new ArrayList<>();
    private final List<Call> running = new ArrayList<>();
    private final List<Call> probes = new ArrayList<>();
    private CircuitBreakerConfig config;
    private long now;
    private long until;
    private int stay;
    private int goodProbes;

    private int doublings;
    private boolean probingAfterHold;

    /** For a key, {@code name} is the name's own breaker. Otherwise it is null. */
    ReferenceBreaker(CircuitBreakerConfig config, ReferenceBreaker name) {
        this.config = config;
        this.name = name;
    }

    void tick(long seconds) {
        long end = now + 1000 * seconds;
        for (Call call : List.copyOf(running)) {
            if (call.slowAt <= end && call.stay == stay) {
                now = call.slowAt;
                end(call, Outcome.FAILURE);
            }
        }
        now = end;
        if (now >= until && state == CircuitState.OPEN) {
            boolean wasHeld = held;
            enter(CircuitState.HALF_OPEN);
            probingAfterHold = wasHeld;
        } else if (now >= until && held) {
            enter(CircuitState.CLOSED);
        }
    }

    /** A slow call that has outlived its stay may reach the totals at any time up to its end. */
    boolean failuresAreSettled() {
        return running.stream().allMatch(call -> now < call.slowAt);
    }

    boolean canExecute() {
        return wouldAdmit() || (config.mode() == CircuitBreakerConfig.Mode.OBSERVE && !held);
    }

    private boolean wouldAdmit() {
        return state != CircuitState.OPEN
                && probes.stream().filter(probe -> now < probe.holdsSlotUntil).count() < config.halfOpenMaxAttempts();
    }

    /** {@code outer} is the call that this one is made inside, or null. */
    Call start(Call outer) {
        boolean sharesSlot = probes.contains(outer);
        if (!sharesSlot && !canExecute()) {
            rejected++;
            return null;
        }
        Call call = new Call();
        call.stay = stay;
        call.holdsSlotUntil = sharesSlot ? now : now + config.openTimeout().toMillis();
        call.slowAt = config.slowCallThreshold()
                .filter(limit -> !held)
                .map(limit -> now + limit.toMillis() + 1)
                .orElse(Long.MAX_VALUE);
        call.outer = outer;
        call.counts = sharesSlot || wouldAdmit();
        if (!call.counts) {
            wouldReject++;
            return call;
        }
        running.add(call);
        if (state == CircuitState.HALF_OPEN) {
            probes.add(call);
        }
        return call;
    }

    void end(Call call, Outcome outcome) {
        if (!running.remove(call)) {
            return;
        }
        probes.remove(call);
        if (call.outer != null) {
            call.outer.innerFailed = outcome == Outcome.FAILURE;
            return;
        }
        boolean bad = outcome == Outcome.FAILURE || call.innerFailed || now >= call.slowAt;
        if (!bad && outcome == Outcome.IGNORED) {
            ignored++;
            return;
        }
        failures += bad ? 1 : 0;
        successes += bad ? 0 : 1;
        if (call.stay != stay) {
            return;
        }
        if (!held) {
            judge(bad);
        }
        if (!bad && name != null && name.probingAfterHold) {
            name.judge(false);
        }
    }

    private void judge(boolean bad) {
        results.add(new Result(now / 1000, bad));
        if (state == CircuitState.CLOSED ? trips() : bad) {
            until = now + nextWait();
            enter(CircuitState.OPEN);
        } else if (state == CircuitState.HALF_OPEN && ++goodProbes >= config.successThreshold()) {
            enter(CircuitState.CLOSED);
        }
    }

    /** Jitter takes up to a fifth off. Up to five seconds, any such wait ends before the same whole second. */
    private long nextWait() {
        long wait = config.openTimeout().toMillis();
        if (state == CircuitState.CLOSED || config.maxOpenTimeout().isEmpty()) {
            return wait;
        }
        doublings = Math.min(doublings + 1, 10);
        return Math.min(wait << doublings, config.maxOpenTimeout().get().toMillis()) * 9 / 10;
    }

    private boolean trips() {
        List<Boolean> failed = results.stream()
                .filter(result ->
                        !(window(config) instanceof Duration span) || now / 1000 - result.second < span.toSeconds())
                .map(Result::failed)
                .toList();
        if (config.failureRateThreshold().isEmpty()) {
            return failed.size() - 1 - failed.lastIndexOf(false) >= config.failureThreshold();
        }
        if (window(config) instanceof Integer calls) {
            failed = failed.subList(Math.max(0, failed.size() - calls), failed.size());
        }
        return failed.size() >= config.minimumCalls()
                && 100 * Collections.frequency(failed, true)
                        >= config.failureRateThreshold().get() * failed.size();
    }

    private static Object window(CircuitBreakerConfig config) {
        if (config.failureRateThreshold().isEmpty()) {
            return "none";
        }
        return config.windowDuration().isPresent() ? config.windowDuration().get() : config.windowCalls();
    }

    /** Zero seconds is a plain force. */
    void command(CircuitState to, long seconds) {
        enter(to);
        held = to == CircuitState.OPEN || seconds > 0;
        until = seconds > 0 ? now + 1000 * seconds : Long.MAX_VALUE;
        doublings = 0;
    }

    void reconfigure(CircuitBreakerConfig next) {
        if (!window(next).equals(window(config))) {
            results.clear();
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
        results.clear();
        probingAfterHold = false;
        doublings = next == CircuitState.CLOSED ? 0 : doublings;
        probes.clear();
    }
}
