package dev.circuitbreaker.core;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.circuitbreaker.core.state.StateMachine;
import dev.circuitbreaker.core.util.Log;
import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Keeps one breaker a name, for up to 100,000 names, and never drops one. Thread-safe. */
public final class CircuitBreakerRegistry {
    static final int MAX_NAMES = 100_000;
    private static final int KEYS_ANNOUNCED_PER_READ = 4;

    private final CircuitBreakerFactory factory;
    private final Map<String, CircuitBreaker> breakers = new ConcurrentHashMap<>();
    /** Its monitor also guards adding a breaker, so that each watcher hears of each breaker once. */
    private final List<Consumer<CircuitBreaker>> watchers = new ArrayList<>();

    /** Makes an empty registry. */
    public CircuitBreakerRegistry(CircuitBreakerFactory factory) {
        this.factory = requireNonNull(factory, "factory");
    }

    /** Returns the breaker of that name, the same one each time, making it if need be. */
    public CircuitBreaker get(String name) {
        CircuitBreaker known = breakers.get(name);
        return known != null ? known : add(factory.create(name));
    }

    /**
     * Returns the breaker for one tenant, host or shard of that name. It has the name's settings, decides alone, and adds
     * to the name's totals. A key is any text. The name's own breaker stands in for a null key, and for a new key when
     * {@code max-keys} are kept and none may be dropped. Ask again for each call: that is what keeps a key from idling.
     *
     * <p>A command to that stand-in reaches all the keys. To force one key only, find it in {@link #getKeys}.
     */
    public CircuitBreaker get(String name, @Nullable String key) {
        CircuitBreaker own = get(name);
        return key == null ? own : requireNonNullElse(own.keys().get(key), own);
    }

    /** Returns the keyed breakers that the name has now. A key of over 200 characters is shortened. Creates nothing. */
    public Map<String, CircuitBreaker> getKeys(String name) {
        return find(name).map(CircuitBreaker::keyedBreakers).orElse(Map.of());
    }

    /**
     * Reads all the keyed breakers of a name. Unlike asking each for its snapshot, this waits for the listeners of only a
     * few; the others' changes are announced when they are next used or read.
     *
     * @param name the name
     * @return a snapshot for each key
     */
    public Map<String, CircuitBreakerSnapshot> getKeySnapshots(String name) {
        Map<String, CircuitBreakerSnapshot> snapshots = new HashMap<>();
        int announced = 0;
        for (Map.Entry<String, CircuitBreaker> keyed : getKeys(name).entrySet()) {
            StateMachine machine = keyed.getValue().machine();
            snapshots.put(keyed.getKey(), Snapshot.of(machine));
            announced += announced < KEYS_ANNOUNCED_PER_READ && machine.announce() ? 1 : 0;
        }
        return Collections.unmodifiableMap(snapshots);
    }

    /** Returns the breaker of that name, if there is one. Creates nothing. */
    public Optional<CircuitBreaker> find(String name) {
        return Optional.ofNullable(breakers.get(name));
    }

    /** Returns the breakers there are now, sorted by name. */
    public List<CircuitBreaker> getAll() {
        return breakers.values().stream()
                .sorted(Comparator.comparing(CircuitBreaker::getName))
                .toList();
    }

    /** Returns each breaker's state, sorted by name. */
    public Map<String, CircuitState> getStates() {
        Map<String, CircuitState> states = new TreeMap<>();
        breakers.forEach((name, breaker) -> states.put(name, breaker.getState()));
        return Collections.unmodifiableMap(states);
    }

    /** Calls {@link CircuitBreaker#forceClose()} on each breaker. */
    public void resetAll() {
        getAll().forEach(CircuitBreaker::forceClose);
    }

    /** Hands each breaker to {@code watcher} once: those there are now, and later ones on the thread that makes them. */
    public void watch(Consumer<CircuitBreaker> watcher) {
        List<CircuitBreaker> existing;
        synchronized (watchers) {
            watchers.add(requireNonNull(watcher, "watcher"));
            existing = getAll();
        }
        existing.forEach(breaker -> tell(watcher, breaker));
    }

    private CircuitBreaker add(CircuitBreaker created) {
        List<Consumer<CircuitBreaker>> toTell;
        synchronized (watchers) {
            CircuitBreaker rival = breakers.get(created.getName());
            if (rival != null) {
                return rival;
            }
            if (breakers.size() == MAX_NAMES) {
                throw new IllegalStateException("A registry holds at most " + MAX_NAMES + " names, so it cannot add '"
                        + created.getName() + "'. Use keys for tenants or hosts.");
            }
            breakers.put(created.getName(), created);
            toTell = List.copyOf(watchers);
        }
        toTell.forEach(watcher -> tell(watcher, created));
        return created;
    }

    private static void tell(Consumer<CircuitBreaker> watcher, CircuitBreaker breaker) {
        try {
            watcher.accept(breaker);
        } catch (RuntimeException broken) {
            Log.LOG.log(Level.WARNING, "A watcher threw on circuit breaker '" + breaker.getName() + "'", broken);
        }
    }
}
