package dev.circuitbreaker.core.engine;

import static java.util.Objects.requireNonNull;

import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.CircuitBreakerListener;
import dev.circuitbreaker.core.Command;
import dev.circuitbreaker.core.OutcomeClassifier;
import dev.circuitbreaker.core.rules.Thresholds;
import dev.circuitbreaker.core.util.Log;
import dev.circuitbreaker.core.util.LogLimit;
import dev.circuitbreaker.core.util.Nanos;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What a name's own gate and the gates of its keys share. */
public final class Service {
    final String name;
    final Clock clock;
    final Classification classification;
    final List<CircuitBreakerListener> listeners;
    final Totals totals = new Totals();
    final RecentFailures failures = new RecentFailures(totals);
    final Gate gate;
    final Keys keys = new Keys(this);

    final AtomicInteger waiting = new AtomicInteger();
    /** Background work that this service has failed or refused, and that is to be tried again. */
    final Set<BackgroundRun> heldUp = ConcurrentHashMap.newKeySet();

    /** A key learns of a command only when it is used, so those at which calls wait have to be told. */
    final Set<Gate> gatesWithWaiters = ConcurrentHashMap.newKeySet();

    /** Thousands of keys can be in trouble at once, so these lines are limited. */
    final LogLimit keyLines = new LogLimit(10);

    final LogLimit fallbackLines = new LogLimit(1);
    final LogLimit repeatLines = new LogLimit(1);
    final AtomicLong keyLinesLeftOut = new AtomicLong();

    volatile Settings settings;
    /** Of the name's own gate, and written under its lock. */
    volatile List<Transition> history = List.of();
    /** The shortest time that background work which has called it may wait. */
    volatile long shortestWait = Nanos.NEVER;

    /** Its application has stopped, so no alarm is set for its listeners. */
    volatile boolean stopped;

    /** Whether a call has passed one of its gates. Those that are only balanced over its replicas have not. */
    boolean hasOwnCalls;

    private final AtomicReference<@Nullable Replicas> replicas = new AtomicReference<>();
    private final Supplier<CircuitBreakerConfig> firstConfig;
    private final Function<Gate, Handle> handles;
    private final List<Runnable> followers = new CopyOnWriteArrayList<>();

    private Service(
            String name,
            Supplier<CircuitBreakerConfig> config,
            Clock clock,
            Classification classification,
            List<CircuitBreakerListener> listeners,
            Function<Gate, Handle> handles) {
        this.name = name;
        this.firstConfig = config;
        this.clock = clock;
        this.classification = classification;
        this.listeners = listeners;
        this.handles = handles;
        this.settings = Settings.of(requireNonNull(config.get(), "config"), null, null, 0, 0);
        this.gate = new Gate(this, null, handles);
    }

    /** Makes a name's breaker. {@code handles} makes the object that users hold for a gate. */
    public static Handle create(
            String name,
            Supplier<CircuitBreakerConfig> config,
            Clock clock,
            OutcomeClassifier classifier,
            List<CircuitBreakerListener> listeners,
            Function<Gate, Handle> handles) {
        return new Service(name, config, clock, new Classification(name, classifier), listeners, handles).gate.handle();
    }

    public String name() {
        return name;
    }

    public CircuitBreakerConfig config() {
        return settings.config();
    }

    /** Returns whether the time that a call takes matters. */
    public boolean timesCalls() {
        Settings now = settings;
        return now.config().isAdaptive()
                || Math.min(now.slowAfter(), Math.min(now.timeout(), now.attemptTimeout())) != Nanos.NEVER;
    }

    public Keys keys() {
        return keys;
    }

    public void countFallback() {
        totals.fallbacks.increment();
    }

    public RecentFailures failures() {
        return failures;
    }

    /** Returns its replicas that are left out, if a load balancer has told of any replicas. */
    public Optional<List<String>> replicasLeftOut() {
        return Optional.ofNullable(replicas.get()).map(Replicas::leftOut);
    }

    public Replicas replicas() {
        Replicas made = replicas.get();
        return made != null
                ? made
                : requireNonNull(replicas.updateAndGet(rival -> rival != null ? rival : new Replicas(this)));
    }

    /** Returns the calls that are running under the name and its keys, if its settings have them counted. */
    public Optional<Long> inFlight() {
        return settings.tracksCalls()
                ? Optional.of(gates().mapToLong(Gate::running).sum())
                : Optional.empty();
    }

    /** Counts the calls in the queues, and the work that is held up but in none just now. */
    int waiting() {
        int count = waiting.get();
        for (BackgroundRun run : heldUp) {
            Waiter latest = run.waiter;
            count += run.isForgotten() || (latest != null && latest.isQueued() && latest.call.gate.service == this)
                    ? 0
                    : 1;
        }
        return count;
    }

    /** Returns how long an outage may last before some background work fails: that which is held up now, or else any that has called. */
    public Optional<Duration> canWait() {
        long least = shortestWait;
        for (BackgroundRun run : heldUp) {
            least = run.isForgotten() ? least : Math.min(least, run.timeLeft());
        }
        for (Gate each : gatesWithWaiters) {
            synchronized (each) {
                least = Math.min(least, each.waiters().leastTimeLeft());
            }
        }
        return least == Nanos.NEVER ? Optional.empty() : Optional.of(Duration.ofNanos(least));
    }

    private Stream<Gate> gates() {
        return Stream.concat(Stream.of(gate), keys.all().stream());
    }

    Gate newKey(String key) {
        return new Gate(this, key, handles);
    }

    public void reconfigure(CircuitBreakerConfig config) {
        synchronized (gate) {
            Settings before = settings;
            int version = before.countsVersion() + (Thresholds.countAlike(before.config(), config) ? 0 : 1);
            publish(Settings.of(config, before.hold(), before.fleetHold(), gate.timing.catchUp(clock.now()), version));
        }
        tellFollowers();
        tellGates();
    }

    /** Applies a command to the name and all its keys. If it is a timed hold, the fleet's applies again afterwards. */
    void apply(Command command) {
        hold(command, Source.HERE);
        tellGates();
    }

    /** Where a command comes from. */
    public enum Source {
        HERE,
        FLEET,
        /** An older or expired command of the fleet's. It is stored, and applies after a timed local hold has ended. */
        FLEET_EARLIER
    }

    /** Applies a command at once. Listeners hear of it on a thread of the breaker's, so they cannot hold up the fleet. */
    public void deliver(Command command, Source source) {
        hold(command, source);
        clock.callBack(this::tellGates);
    }

    private void hold(Command command, Source source) {
        synchronized (gate) {
            long now = gate.timing.catchUp(clock.now());
            Hold given = new Hold(command, source != Source.HERE, now);
            Settings before = settings;
            Hold last = before.hold();
            Hold inForce = gate.lifecycle.phase.hold();
            boolean resumes = last != null
                    && !last.fromFleet
                    && last.command.duration() != null
                    && last.endsAt <= now
                    && (given.endsAt > now || (inForce != null && inForce.fromFleet));
            publish(Settings.of(
                    before.config(),
                    source != Source.FLEET_EARLIER || resumes ? given : last,
                    given.fromFleet ? given : before.fleetHold(),
                    now,
                    before.countsVersion()));
        }
    }

    private void publish(Settings changed) {
        settings = changed;
        gate.timing.catchUp(changed.madeAt());
    }

    private void tellGates() {
        gatesWithWaiters.forEach(Gate::refresh);
        gate.refresh();
        gate.announce();
    }

    /** Runs the follower after each change of settings, and when the name gets its first key. */
    public void onChange(Runnable follower) {
        followers.add(follower);
    }

    /** It runs during a call, which a follower must not fail. */
    void tellFollowers() {
        for (Runnable follower : followers) {
            try {
                follower.run();
            } catch (RuntimeException broken) {
                Log.LOG.log(
                        System.Logger.Level.WARNING, Log.subject(name, null) + " could not update its meters", broken);
            }
        }
    }

    /** Cancels the alarms that are set for listeners, so that an application that has stopped leaves no thread. */
    public void stop() {
        stopped = true;
        gates().forEach(each -> {
            synchronized (each) {
                each.timing.resetAlarm();
            }
        });
    }

    /** Makes a name's breaker as new, between tests. No listener hears of it, and calls that are still running count nowhere. */
    public static void renew(Handle breaker) {
        Service old = breaker.gate.service;
        old.stop();
        Service fresh = new Service(
                old.name, old.firstConfig, old.clock.restarted(), old.classification, old.listeners, old.handles);
        fresh.followers.addAll(old.followers);
        breaker.gate = fresh.gate;
        fresh.tellFollowers();
    }

    /** Judges a value as its operation sees it. This never throws. */
    Judgement judge(@Nullable Object value, Operation<?> operation) {
        try {
            return classification.judge(operation.endingOf(value), config(), Call.Style.BLOCKING);
        } catch (Throwable broken) {
            return classification.judge(new Ending.Threw(broken), config(), Call.Style.BLOCKING);
        }
    }
}
