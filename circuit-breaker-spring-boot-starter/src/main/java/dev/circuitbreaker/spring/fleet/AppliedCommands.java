package dev.circuitbreaker.spring.fleet;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerRegistry;
import dev.circuitbreaker.core.CircuitBreakerSnapshot;
import dev.circuitbreaker.core.Command;
import dev.circuitbreaker.core.Readings;
import dev.circuitbreaker.spring.actuate.Fleet;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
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
    /** How often {@link #resumeHolds} has to run. */
    static final Duration RESUME_PERIOD = Duration.ofMillis(50);

    /** The fleet's hold takes over at least 100 ms before a local one ends, so that no call falls between the two. */
    private static final Duration HANDOVER = RESUME_PERIOD.plusMillis(100);

    private final CircuitBreakerRegistry registry;
    private final ExecutorService listenerThreads;
    private final long startedAt = System.nanoTime();
    private final Map<String, Entry> entries = new ConcurrentHashMap<>();
    private Set<String> warnedOf = Set.of();

    AppliedCommands(CircuitBreakerRegistry registry, ExecutorService listenerThreads) {
        this.registry = registry;
        this.listenerThreads = listenerThreads;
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

    /** Returns whether the latest command that the breaker obeyed is the fleet's. */
    boolean follows(CircuitBreaker breaker) {
        Entry entry = entries.get(breaker.getName());
        return entry != null && lastObeyed(breaker).filter(entry::isFleets).isPresent();
    }

    /** Applies the fleet's hold again wherever a timed local one is ending. */
    void resumeHolds() {
        try {
            entries.values().forEach(Entry::resume);
        } catch (RuntimeException broken) {
            LOG.debug("The fleet's holds could not be checked", broken);
        }
    }

    /** A command given in code never passes through the fleet, and shows only in the breaker's history. */
    private static Optional<Command> lastObeyed(CircuitBreaker breaker) {
        return Readings.commandsIn(look(breaker)).findFirst();
    }

    /** Unlike the breaker's own snapshot, this calls no listener. */
    private static CircuitBreakerSnapshot look(CircuitBreaker breaker) {
        return new Readings(breaker).snapshot();
    }

    /** Returns once the breaker has obeyed, however busy the machine is, but waits only a moment for its listeners. */
    @SuppressWarnings("ReferenceEquality") // An equal command may have been given before.
    private void apply(CircuitBreaker breaker, Command command) {
        Future<Command> applied = listenerThreads.submit(() -> breaker.apply(command), command);
        while (Threads.await(applied, Threads.LISTENER_PATIENCE).isEmpty()) {
            if (Thread.currentThread().isInterrupted()
                    || Readings.commandsIn(look(breaker)).anyMatch(obeyed -> obeyed == command)) {
                return;
            }
        }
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

        /** The fleet's command as it was last applied, or null after a local one, which may read just the same. */
        private volatile @Nullable Command followed;

        synchronized void applyHere(CircuitBreaker breaker, Command command) {
            localAt = System.nanoTime();
            followed = null;
            apply(breaker, command);
        }

        private void follow(CircuitBreaker breaker, Command command) {
            followed = command;
            apply(breaker, command);
        }

        boolean isFleets(Command obeyed) {
            return obeyed.equals(followed);
        }

        synchronized void resume() {
            StoredCommand given = latest;
            Command hold = given == null ? null : given.remainder().orElse(null);
            if (given == null || hold == null) {
                return;
            }
            CircuitBreaker breaker = registry.get(given.name());
            boolean timedLocal = lastObeyed(breaker)
                    .filter(last -> last.duration() != null && !isFleets(last))
                    .isPresent();
            if (timedLocal && look(breaker).holdTimeLeft().orElse(Duration.ZERO).compareTo(HANDOVER) <= 0) {
                follow(breaker, hold);
            }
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
                breaker.filter(it -> isNews(given, before != null || localAt != null, it))
                        .ifPresent(it -> follow(it, given.command()));
            }
        }

        /** A hold that has ended, or a close from before the start, only releases what an earlier command holds. */
        private boolean isNews(StoredCommand given, boolean followsAnother, CircuitBreaker breaker) {
            if (given.holds() || (!given.ended() && given.givenAt() - startedAt >= 0)) {
                return true;
            }
            return followsAnother && look(breaker).forced();
        }
    }
}
