package dev.circuitbreaker.core.state;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.CircuitBreakerListener;
import dev.circuitbreaker.core.OutcomeClassifier;
import dev.circuitbreaker.core.StateChange;
import dev.circuitbreaker.core.Ticker;
import dev.circuitbreaker.core.rules.Classification;
import dev.circuitbreaker.core.rules.Rules;
import dev.circuitbreaker.core.timer.Timer;
import dev.circuitbreaker.core.util.Clock;
import dev.circuitbreaker.core.util.Log;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What a name's own breaker and its keys share. */
public final class BreakerGroup {
    public final String name;
    public final Clock clock;
    public final Timer timer;
    public final Totals totals = new Totals();
    public final Classification classification;
    public final AtomicInteger waiting = new AtomicInteger();

    /** Those in which calls wait. A key learns of a command only when it is used, so these have to be told. */
    final Set<WaitQueue> queues = ConcurrentHashMap.newKeySet();

    final List<CircuitBreakerListener> listeners;
    final TransitionLog log = new TransitionLog();
    /** Its application has stopped, so no alarm is set for its listeners. */
    public volatile boolean stopped;

    volatile Revision revision;
    /** Of the name's own breaker, and written under its lock. */
    volatile List<Transition> history = List.of();

    /** Those who show the breaker, and must hear when what there is to show has changed. */
    private volatile List<Runnable> followers = List.of();

    private @Nullable Executor callbacks;

    public BreakerGroup(
            String name,
            CircuitBreakerConfig config,
            Ticker ticker,
            Timer timer,
            OutcomeClassifier classifier,
            List<CircuitBreakerListener> listeners) {
        this.name = name;
        this.clock = new Clock(ticker, timer != Timer.system());
        this.classification = new Classification(name, classifier);
        this.timer = timer;
        this.listeners = listeners;
        this.revision = new Revision(requireNonNull(config, "config"), null, 0, 0, classification.hasClassifier());
    }

    /** Returns what runs users' code when time, and not a caller, sets it off. */
    public synchronized Executor callbacks() {
        if (callbacks == null) {
            callbacks = timer.newCallbacks();
        }
        return callbacks;
    }

    public CircuitBreakerConfig config() {
        return revision.config;
    }

    public List<StateChange> history() {
        return Collections.unmodifiableList(history);
    }

    public synchronized void addFollower(Runnable follower) {
        followers = Stream.concat(followers.stream(), Stream.of(follower)).toList();
    }

    /** Passes the followers on to the group that replaces this one. */
    public void handOver(BreakerGroup successor) {
        followers.forEach(successor::addFollower);
    }

    /** Call it with no lock held. It runs during a call, which a follower must not fail. */
    public void tellFollowers() {
        for (Runnable follower : followers) {
            try {
                follower.run();
            } catch (RuntimeException broken) {
                Log.LOG.log(
                        System.Logger.Level.WARNING, Log.subject(name, null) + " could not update its meters", broken);
            }
        }
    }

    /** Replaces the settings or the command, whichever is given. */
    synchronized void revise(@Nullable CircuitBreakerConfig config, @Nullable ActiveHold hold) {
        Revision before = revision;
        CircuitBreakerConfig after = requireNonNullElse(config, before.config);
        int version = before.countsVersion + (Rules.keepCounts(before.config, after) ? 0 : 1);
        before.replaced = true;
        revision = new Revision(
                after, hold != null ? hold : before.hold, clock.now(), version, classification.hasClassifier());
    }
}
