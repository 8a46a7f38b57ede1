package dev.circuitbreaker.core.state;

import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.core.util.Log;
import dev.circuitbreaker.core.util.LogLimit;
import java.lang.System.Logger.Level;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The keyed breakers of one name, up to {@code max-keys}. {@code B} is what users hold for each.
 *
 * <p>A hit takes no lock: it only stamps its entry. Adding a key takes this object's lock and drops the key with the
 * oldest stamp, found through a queue that is corrected as entries reach its head. Keys met there that are still in
 * trouble, or have slots taken, are set aside, and a few of those are looked at for each new key, so no call pays for the
 * whole table.
 *
 * <p>A dropped breaker goes on working for whoever still holds it, and still follows its name's commands. Calls that
 * start on it after the drop do not count against its successor's limit.
 */
public final class Keys<B> {
    private static final int MAX_KEY_LENGTH = 200;
    private static final int LOOKS_PER_NEW_KEY = 32;

    private final StateMachine parent;
    private final BreakerGroup group;
    private final Function<StateMachine, B> wrap;
    private final Map<String, Entry<B>> entries = new ConcurrentHashMap<>();
    private final Queue<Entry<B>> byStamp = new PriorityQueue<>(Comparator.comparingLong(entry -> entry.queuedStamp));
    private final Queue<Entry<B>> setAside = new ArrayDeque<>();
    private final LogLimit warnings = new LogLimit(1);
    /** Written without the lock. A lost update only blurs the order of keys that were used at the same moment. */
    private long lastStamp;

    public Keys(StateMachine parent, Function<StateMachine, B> wrap) {
        this.parent = parent;
        this.group = parent.group;
        this.wrap = wrap;
    }

    /** What would be lost by dropping a key, from least to most. */
    private enum Worth {
        /** Not closed, but nobody has called it for ten times its time open. */
        FORGOTTEN,
        CLOSED,
        /** Nobody has called it since its wait ended. */
        ABANDONED,
        NEEDED
    }

    private static final class Entry<B> {
        final String key;
        final StateMachine machine;
        final B breaker;
        long stamp;
        long queuedStamp;

        Entry(String key, StateMachine machine, B breaker) {
            this.key = key;
            this.machine = machine;
            this.breaker = breaker;
        }
    }

    /** Returns the key's breaker, or null if there is no room for it. */
    public @Nullable B get(String text) {
        String key = text.length() <= MAX_KEY_LENGTH ? text : shorten(text);
        Entry<B> entry = entries.get(key);
        if (entry == null) {
            return addAndReport(key);
        }
        if (lastStamp - entry.stamp > group.revision.youngKeys) {
            entry.stamp = ++lastStamp;
        }
        return entry.breaker;
    }

    public void forEach(BiConsumer<String, B> action) {
        entries.forEach((key, entry) -> action.accept(key, entry.breaker));
    }

    /** The result is longer than any key that is kept whole, so it cannot be taken for one. */
    private static String shorten(String text) {
        ByteBuffer chars = ByteBuffer.allocate(2 * text.length());
        chars.asCharBuffer().put(text);
        int cut = text.offsetByCodePoints(MAX_KEY_LENGTH, -1);
        return text.substring(0, cut) + "..." + UUID.nameUUIDFromBytes(chars.array());
    }

    private @Nullable B addAndReport(String key) {
        List<StateMachine> dropped = new ArrayList<>(1);
        Entry<B> entry = add(key, dropped);
        group.totals.evictedKeys.addAndGet(dropped.size());
        dropped.stream().findFirst().ifPresent(StateMachine::announce);
        if ((entry == null || dropped.stream().anyMatch(Keys::hasFailures)) && warnings.allows(group.clock.now())) {
            Log.LOG.log(
                    Level.WARNING,
                    Log.subject(group.name, null) + " is at max-keys ("
                            + group.config().maxKeys() + "), so "
                            + (entry == null
                                    ? "new keys share the name's own breaker"
                                    : "it dropped a key that had failures")
                            + ". Raise max-keys, or use a key with fewer values.");
        }
        return entry == null ? null : entry.breaker;
    }

    private synchronized @Nullable Entry<B> add(String key, List<StateMachine> dropped) {
        Entry<B> entry = entries.get(key);
        if (entry != null) {
            return entry;
        }
        while (entries.size() >= group.config().maxKeys()) {
            Entry<B> victim = takeVictim();
            if (victim == null) {
                return null;
            }
            entries.remove(victim.key);
            dropped.add(victim.machine);
        }
        StateMachine machine = new StateMachine(parent, key);
        entry = new Entry<>(key, machine, wrap.apply(machine));
        entry.stamp = ++lastStamp;
        enqueue(entry);
        entries.put(key, entry);
        return entry;
    }

    private @Nullable Entry<B> takeVictim() {
        Entry<B> victim = takeSetAside(Worth.FORGOTTEN);
        victim = victim != null ? victim : takeOldest();
        return victim != null ? victim : takeSetAside(Worth.ABANDONED);
    }

    private @Nullable Entry<B> takeOldest() {
        // Bounded, since other threads may be stamping entries as fast as they are put back.
        for (int retries = byStamp.size(); !byStamp.isEmpty(); ) {
            Entry<B> entry = byStamp.remove();
            if (entry.stamp != entry.queuedStamp && retries-- > 0) {
                enqueue(entry);
            } else if (worth(entry.machine).compareTo(Worth.CLOSED) <= 0) {
                return entry;
            } else {
                setAside.add(entry);
            }
        }
        return null;
    }

    /** Takes the first that is worth no more than {@code most}. Those that have closed go back in the queue. */
    private @Nullable Entry<B> takeSetAside(Worth most) {
        for (int looks = Math.min(LOOKS_PER_NEW_KEY, setAside.size()); looks > 0; looks--) {
            Entry<B> entry = setAside.remove();
            Worth worth = worth(entry.machine);
            if (worth.compareTo(most) <= 0) {
                return entry;
            } else if (worth == Worth.CLOSED) {
                enqueue(entry);
            } else {
                setAside.add(entry);
            }
        }
        return null;
    }

    private void enqueue(Entry<B> entry) {
        entry.queuedStamp = entry.stamp;
        byStamp.add(entry);
    }

    private Worth worth(StateMachine machine) {
        if (machine.slots.taken() > 0 || machine.hasWaiters()) {
            // Its successor would start with every slot free.
            return Worth.NEEDED;
        }
        Phase phase = machine.current();
        if (phase instanceof Recovering probing) {
            long now = group.clock.now();
            return probing.isForgotten(now)
                    ? Worth.FORGOTTEN
                    : probing.isAbandoned(now) ? Worth.ABANDONED : Worth.NEEDED;
        }
        // A new key would take on its name's hold, but not a hold of its own.
        boolean ownHold = phase instanceof Held held && held.hold != machine.revision.hold;
        return phase.state == CircuitState.CLOSED && !ownHold ? Worth.CLOSED : Worth.NEEDED;
    }

    private static boolean hasFailures(StateMachine machine) {
        Phase phase = machine.phase;
        return phase instanceof Closed closed ? closed.rule.hasFailures() : phase instanceof Recovering;
    }
}
