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
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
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
    /** The fleet's hold takes over this long before a local one ends, so that no call falls between the two. */
    private static final Duration HANDOVER = Duration.ofMillis(100);

    private static final int MAX_WARNINGS = 20;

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
        int warnings = 0;
        for (List<String> row : rows) {
            String name = row.get(0);
            try {
                StoredCommand given = StoredCommand.of(row);
                learn(given);
                stored.put(name, given.seq());
            } catch (RuntimeException bad) {
                unreadable.add(name);
                if (!warnedOf.contains(name) && ++warnings <= MAX_WARNINGS) {
                    LOG.warn("Skipping the fleet's command for " + LogFormatUtils.formatValue(name, 200, true)
                            + " and leaving it in Redis: " + bad.getMessage());
                }
            }
        }
        if (warnings > MAX_WARNINGS) {
            LOG.warn("Skipping " + (warnings - MAX_WARNINGS) + " more of the fleet's commands");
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

    /** Returns whether the latest command that the breaker obeyed is the fleet's. */
    boolean follows(CircuitBreaker breaker) {
        Entry entry = entries.get(breaker.getName());
        return entry != null
                && lastObeyed(breaker.snapshot()).filter(entry::isFleets).isPresent();
    }

    /** Waits for holds that are still on their way to a breaker, as on a busy machine, but not for its listeners. */
    void awaitApplied(long deadline) throws InterruptedException {
        for (Map.Entry<String, Entry> each : entries.entrySet()) {
            while (each.getValue().isOnItsWay(each.getKey()) && deadline - System.nanoTime() > 0) {
                Thread.sleep(10);
            }
        }
    }

    /** Applies the fleet's hold again wherever a timed local one is ending. Returns how soon to look again. */
    Duration resumeHolds(Duration atMost) {
        Duration next = atMost;
        for (Map.Entry<String, Entry> each : entries.entrySet()) {
            Duration due = each.getValue().resume(each.getKey()).orElse(atMost);
            next = due.compareTo(next) < 0 ? due : next;
        }
        return next;
    }

    /** A command given in code never passes through the fleet, and shows only in the breaker's history. */
    private static Optional<Command> lastObeyed(CircuitBreakerSnapshot seen) {
        return Readings.commandsIn(seen).findFirst();
    }

    private Optional<CircuitBreakerSnapshot> look(String name) {
        return registry.find(name).flatMap(breaker -> listenerThreads.run(breaker::snapshot));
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
        private final AtomicLong turns = new AtomicLong();
        private final AtomicInteger applying = new AtomicInteger();
        /** Whether the last command applied from here was a local one, which may read just like the fleet's. */
        private volatile boolean local;

        synchronized void applyHere(CircuitBreaker breaker, Command command) {
            localAt = System.nanoTime();
            local = true;
            apply(breaker, command, () -> true);
        }

        /** Durations are not compared, since a hold is applied with the time that it has left. */
        boolean isFleets(Command obeyed) {
            StoredCommand given = latest;
            Command fleets = given == null || local ? null : given.command();
            return fleets != null
                    && obeyed.state() == fleets.state()
                    && (obeyed.duration() == null) == (fleets.duration() == null)
                    && Objects.equals(obeyed.by(), fleets.by())
                    && Objects.equals(obeyed.reason(), fleets.reason());
        }

        boolean isOnItsWay(String name) {
            StoredCommand given = latest;
            return applying.get() > 0
                    && given != null
                    && given.holds()
                    && !local
                    && look(name).stream().flatMap(Readings::commandsIn).noneMatch(this::isFleets);
        }

        /** Returns the time until the fleet's hold is due again, if a timed local one is in its way. */
        synchronized Optional<Duration> resume(String name) {
            Command hold = latest == null ? null : latest.remainder().orElse(null);
            CircuitBreakerSnapshot seen = hold == null ? null : look(name).orElse(null);
            if (hold == null
                    || seen == null
                    || lastObeyed(seen)
                            .filter(last -> last.duration() != null && !isFleets(last))
                            .isEmpty()) {
                return Optional.empty();
            }
            Duration due = seen.holdTimeLeft().orElse(Duration.ZERO).minus(HANDOVER);
            if (due.toMillis() > 0) {
                return Optional.of(due);
            }
            local = false;
            apply(registry.get(name), hold, () -> true);
            return Optional.empty();
        }

        /** Applies the command if it is news, unless a later one has overtaken it while its thread stalled. */
        private void apply(CircuitBreaker breaker, Command command, BooleanSupplier isNews) {
            long turn = turns.incrementAndGet();
            // A change that is already due is announced apart, so that its listeners cannot keep the command waiting.
            listenerThreads.run(breaker::getState);
            applying.incrementAndGet();
            listenerThreads.run(Executors.callable(() -> {
                try {
                    if (isNews.getAsBoolean() && turns.get() == turn) {
                        breaker.apply(command);
                    }
                } finally {
                    applying.decrementAndGet();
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
                local = false;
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
