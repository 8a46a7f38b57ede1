package dev.circuitbreaker.core;

import static java.util.Objects.requireNonNull;

import dev.circuitbreaker.core.engine.Gate;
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

/**
 * Shares circuit breakers by name, creating each on first use.
 *
 * <pre>{@code
 * CircuitBreakerRegistry registry = new CircuitBreakerRegistry(CircuitBreakerFactory.builder().build());
 * Receipt receipt = registry.get("payment-gateway").execute(() -> client.charge(order));
 *
 * // One breaker for each tenant
 * registry.get("webhooks", tenantId).run(() -> webhooks.send(event));
 * }</pre>
 *
 * <p>A registry is thread-safe. It holds up to 100,000 names and never removes one.
 */
public final class CircuitBreakerRegistry {
    static final int MAX_NAMES = 100_000;

    private final CircuitBreakerFactory factory;
    private final Map<String, CircuitBreaker> breakers = new ConcurrentHashMap<>();
    /** Its monitor also guards adding a breaker, so that each watcher hears of each breaker once. */
    private final List<Consumer<CircuitBreaker>> watchers = new ArrayList<>();

    /**
     * Creates an empty registry.
     *
     * @param factory creates the breakers
     */
    public CircuitBreakerRegistry(CircuitBreakerFactory factory) {
        this.factory = requireNonNull(factory, "factory");
    }

    /**
     * Returns the breaker for a name, creating it if necessary.
     *
     * @param name the breaker's name
     * @return the same breaker on every call with this name
     * @throws IllegalArgumentException if the name is invalid
     * @throws IllegalStateException if the name is new and the registry is full
     */
    public CircuitBreaker get(String name) {
        CircuitBreaker known = breakers.get(name);
        return known != null ? known : add(factory.create(name));
    }

    /**
     * Returns the breaker for one key of a name, creating it if necessary. A keyed breaker has its own state, and
     * shares the name's settings and totals.
     *
     * <p>Look the breaker up for every call. A key that is not looked up appears idle, and may be evicted at
     * {@code max-keys}.
     *
     * <p>This method can return the name's own breaker, whose commands affect every key. To force a single key, find it
     * with {@link #getKeys}.
     *
     * @param name the breaker's name
     * @param key any text, such as a tenant, host or shard
     * @return the key's breaker, or the name's own if the key is null or there is no room for it
     * @throws IllegalArgumentException if the name is invalid
     * @throws IllegalStateException if the name is new and the registry is full
     */
    public CircuitBreaker get(String name, @Nullable String key) {
        CircuitBreaker own = get(name);
        Gate gate = Gate.of(own).service().keys().get(key);
        return gate.key() == null ? own : (CircuitBreaker) gate.handle();
    }

    /**
     * Returns the existing keyed breakers of a name. Keys longer than 200 characters appear shortened.
     *
     * @param name the breaker's name
     * @return an unmodifiable copy, by key; empty for an unknown name
     */
    public Map<String, CircuitBreaker> getKeys(String name) {
        Map<String, CircuitBreaker> copy = new HashMap<>();
        find(name)
                .ifPresent(own -> Gate.of(own)
                        .service()
                        .keys()
                        .all()
                        .forEach(gate -> copy.put(gate.key(), (CircuitBreaker) gate.handle())));
        return Collections.unmodifiableMap(copy);
    }

    /**
     * Finds a breaker without creating it.
     *
     * @param name the breaker's name
     * @return the breaker, or empty for an unknown name
     */
    public Optional<CircuitBreaker> find(String name) {
        return Optional.ofNullable(breakers.get(name));
    }

    /** {@return the existing breakers, sorted by name} Keyed breakers are not included. */
    public List<CircuitBreaker> getAll() {
        return breakers.values().stream()
                .sorted(Comparator.comparing(CircuitBreaker::getName))
                .toList();
    }

    /** {@return each breaker's state, sorted by name} */
    public Map<String, CircuitState> getStates() {
        Map<String, CircuitState> states = new TreeMap<>();
        breakers.forEach((name, breaker) -> states.put(name, breaker.getState()));
        return Collections.unmodifiableMap(states);
    }

    /** Calls {@link CircuitBreaker#forceClose()} on each breaker. */
    public void resetAll() {
        getAll().forEach(CircuitBreaker::forceClose);
    }

    /**
     * Passes every existing and future breaker to a watcher, once each. Keyed breakers are not included.
     *
     * @param watcher called now for existing breakers, and on the creating thread for later ones
     */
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
