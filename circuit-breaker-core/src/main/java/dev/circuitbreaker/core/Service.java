package dev.circuitbreaker.core;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What belongs to a name: its own breaker and its keys share it, and it outlives their phases. */
final class Service {
    final String name;

    final Ticker ticker;
    final Classification classification;
    final Announcer announcer;
    final Totals totals = new Totals();

    volatile Terms terms;

    /** Of the name's own breaker, and written under its lock. */
    volatile List<Transition> history = List.of();

    private volatile @Nullable Keys keys;

    Service(
            String name,
            CircuitBreakerConfig config,
            Ticker ticker,
            OutcomeClassifier classifier,
            List<CircuitBreakerListener> listeners) {
        this.name = name;

        this.ticker = requireNonNull(ticker, "ticker");
        this.classification = new Classification(name, classifier);
        this.terms = new Terms(requireNonNull(config, "config"), null, classification);
        this.announcer = new Announcer(listeners);
    }

    /** Replaces the settings or the order, whichever is given. */
    synchronized void amend(@Nullable CircuitBreakerConfig config, @Nullable Order order) {
        Terms before = terms;
        before.replaced = true;
        terms = new Terms(
                requireNonNullElse(config, before.config), order != null ? order : before.order, classification);
    }

    /** Made on first use, since most names have none. */
    Keys keys() {
        Keys existing = keys;
        return existing != null ? existing : makeKeys();
    }

    private synchronized Keys makeKeys() {
        if (keys == null) {
            keys = new Keys(this);
        }
        return keys;
    }

    Map<String, CircuitBreaker> keyedBreakers() {
        Keys existing = keys;
        return existing == null ? Map.of() : existing.all();
    }
}
