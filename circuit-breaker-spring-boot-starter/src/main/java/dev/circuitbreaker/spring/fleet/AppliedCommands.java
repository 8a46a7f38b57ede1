package dev.circuitbreaker.spring.fleet;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerRegistry;
import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.core.Command;
import dev.circuitbreaker.core.engine.Gate;
import dev.circuitbreaker.core.engine.Service.Source;
import dev.circuitbreaker.spring.actuate.Fleet;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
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
    private static final Command NO_HOLD = new Command(CircuitState.CLOSED, null, null, null);

    private final CircuitBreakerRegistry registry;

    private final long startedAt = System.nanoTime();
    private final Map<String, Entry> entries = new ConcurrentHashMap<>();
    private Set<String> warnedOf = Set.of();

    AppliedCommands(CircuitBreakerRegistry registry) {
        this.registry = registry;
    }

    /** Takes in all the commands that Redis has, and returns those that it has lost. */
    synchronized List<StoredCommand> reconcile(List<List<String>> rows) {
        Map<String, Long> stored = new HashMap<>();
        Map<String, String> unreadable = new TreeMap<>();
        for (List<String> row : rows) {
            try {
                StoredCommand given = StoredCommand.of(row);
                learn(given);
                stored.put(given.name(), given.seq());
            } catch (RuntimeException bad) {
                unreadable.put(row.get(0), bad.getMessage());
            }
        }
        if (!warnedOf.containsAll(unreadable.keySet())) {
            LOG.warn("Skipping " + unreadable.size() + " of the fleet's commands, and leaving them in Redis: "
                    + LogFormatUtils.formatValue(unreadable, 2000, true));
        }
        warnedOf = unreadable.keySet();
        return entries.values().stream()
                .map(entry -> entry.latest)
                .filter(known -> known != null
                        && !unreadable.containsKey(known.name())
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
        return latest(name).map(StoredCommand::seq).orElse(0L);
    }

    Fleet.@Nullable Hold holdOn(String name) {
        return latest(name)
                .flatMap(given -> given.remainder()
                        .map(left ->
                                new Fleet.Hold(left, Instant.now().minusNanos(System.nanoTime() - given.givenAt()))))
                .orElse(null);
    }

    private Optional<StoredCommand> latest(String name) {
        return Optional.ofNullable(entries.get(name)).map(entry -> entry.latest);
    }

    private Entry entry(String name) {
        return entries.computeIfAbsent(name, unused -> new Entry());
    }

    /** Its lock keeps one name's commands in order, between a POST's thread and the one that polls. */
    private final class Entry {
        volatile @Nullable StoredCommand latest;
        private @Nullable Long localAt;

        synchronized void applyHere(CircuitBreaker breaker, Command command) {
            localAt = System.nanoTime();
            Gate.of(breaker).service().deliver(command, Source.HERE);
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
            breaker.map(Gate::of).ifPresent(gate -> {
                boolean news = isNews(given, before != null, gate);
                gate.service()
                        .deliver(
                                news || !given.ended() ? given.command() : NO_HOLD,
                                news ? Source.FLEET : Source.FLEET_EARLIER);
            });
        }

        /** A hold that has ended, or a close from before the start, only releases what an earlier command holds. */
        private boolean isNews(StoredCommand given, boolean followsAnother, Gate gate) {
            if (localAt != null && given.givenAt() - localAt < 0) {
                return false;
            }
            return given.holds()
                    || (!given.ended() && given.givenAt() - startedAt >= 0)
                    || ((followsAnother || localAt != null) && gate.snapshot().forced());
        }
    }
}
