package dev.circuitbreaker.spring.fleet;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerRegistry;
import dev.circuitbreaker.core.Command;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.core.log.LogFormatUtils;

/**
 * The latest command that this instance knows for each name, and the rule for applying one. It compares moments by
 * {@link System#nanoTime()} and Redis's clock, so this machine's wall clock plays no part.
 */
final class AppliedCommands {
    private static final Log LOG = LogFactory.getLog(Member.class);

    private final CircuitBreakerRegistry registry;
    private final ListenerThreads listenerThreads;
    private final long startedAt = System.nanoTime();
    private final Map<String, Entry> entries = new ConcurrentHashMap<>();
    private Set<String> warnedOf = Set.of();

    AppliedCommands(CircuitBreakerRegistry registry, ListenerThreads listenerThreads) {
        this.listenerThreads = listenerThreads;
        this.registry = registry;
    }

    /** Takes in all the commands that Redis has, and returns those that it has lost. */
    synchronized List<StoredCommand> reconcile(List<List<String>> rows) {
        Map<String, Long> stored = new HashMap<>();
        Set<String> unreadable = new HashSet<>();
        for (List<String> row : rows) {
            String name = row.get(0);
            try {
                StoredCommand given = StoredCommand.of(row);
                learn(given);
                stored.put(name, given.seq());
            } catch (IllegalArgumentException | IllegalStateException bad) {
                unreadable.add(name);
                if (!warnedOf.contains(name)) {
                    LOG.warn("Skipping the fleet's command for " + LogFormatUtils.formatValue(name, 200, true)
                            + " and leaving it in Redis: " + bad.getMessage());
                }
            }
        }
        warnedOf = unreadable;
        return entries.values().stream()
                .map(entry -> entry.latest)
                .filter(known -> known != null
                        && !unreadable.contains(known.name())
                        && known.seq() > stored.getOrDefault(known.name(), 0L))
                .toList();
    }

    void learn(StoredCommand given) {
        if (given.seq() > seq(given.name())) {
            entry(given.name()).learn(given);
        }
    }

    void applyHere(CircuitBreaker breaker, Command command) {
        entry(breaker.getName()).applyHere(breaker, command);
    }

    long seq(String name) {
        Entry entry = entries.get(name);
        StoredCommand known = entry == null ? null : entry.latest;
        return known == null ? 0 : known.seq();
    }

    private Entry entry(String name) {
        return entries.computeIfAbsent(name, unused -> new Entry());
    }

    /** Its lock keeps one name's commands in order, between a POST's thread and the one that polls. */
    private final class Entry {
        volatile @Nullable StoredCommand latest;
        private @Nullable Long localAt;
        private final AtomicLong turns = new AtomicLong();

        synchronized void applyHere(CircuitBreaker breaker, Command command) {
            localAt = System.nanoTime();
            apply(breaker, command, () -> true);
        }

        /** Applies the command if it is news, unless a later one has overtaken it while its errand stalled. */
        private void apply(CircuitBreaker breaker, Command command, BooleanSupplier isNews) {
            long turn = turns.incrementAndGet();
            // A change that is already due is announced apart, so that its listeners cannot keep the command waiting.
            listenerThreads.run(breaker::getState);
            listenerThreads.run(Executors.callable(() -> {
                if (isNews.getAsBoolean() && turns.get() == turn) {
                    breaker.apply(command);
                }
            }));
        }

        synchronized void learn(StoredCommand given) {
            StoredCommand before = latest;
            if (before != null && before.seq() >= given.seq()) {
                return;
            }
            // A hold makes its breaker now, so that no first call can slip in ahead of it.
            Optional<CircuitBreaker> breaker =
                    given.holds() ? Optional.of(registry.get(given.name())) : registry.find(given.name());
            latest = given;
            if (localAt == null || given.givenAt() - localAt >= 0) {
                boolean followsAnother = before != null || localAt != null;
                breaker.ifPresent(it -> apply(it, given.command(), () -> isNews(given, followsAnother, it)));
            }
        }

        /** A hold that has ended, or a close from before the start, only releases what an earlier command holds. */
        private boolean isNews(StoredCommand given, boolean followsAnother, CircuitBreaker breaker) {
            if (given.holds() || (!given.ended() && given.givenAt() - startedAt >= 0)) {
                return true;
            }
            return followsAnother && breaker.snapshot().forced();
        }
    }
}
