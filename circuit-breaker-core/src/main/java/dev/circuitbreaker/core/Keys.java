package dev.circuitbreaker.core;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The keyed breakers of one name, up to {@code max-keys}.
 *
 * <p>A hit takes no lock: it only stamps its entry. Adding a key takes this object's lock and drops the closed key with
 * the oldest stamp, found through a queue that is corrected as entries reach its head. Keys met there that are not
 * closed are set aside, and a few of those are looked at for each new key, so no call pays for the whole table.
 *
 * <p>A dropped breaker goes on working for whoever still holds it, and still follows its name's commands.
 */
final class Keys {
    static final int MAX_KEY_LENGTH = 200;
    private static final int LOOKS_PER_NEW_KEY = 32;
    /** Keys in the youngest sixteenth are not stamped again, which keeps hot keys from writing to shared memory. */
    private static final int YOUNG_SHIFT = 4;

    private final Service service;
    private final Map<String, Entry> entries = new ConcurrentHashMap<>();
    private final Queue<Entry> byStamp = new PriorityQueue<>(Comparator.comparingLong(entry -> entry.queuedStamp));
    private final Queue<Entry> notClosed = new ArrayDeque<>();
    /** Written without the lock. A lost update only blurs the order of keys that were used at the same moment. */
    private long lastStamp;

    Keys(Service service) {
        this.service = service;
    }

    private static final class Entry {
        final String key;
        final CircuitBreaker breaker;
        long stamp;
        long queuedStamp;

        Entry(String key, CircuitBreaker breaker) {
            this.key = key;
            this.breaker = breaker;
        }
    }

    /** Returns the key's breaker, or null if there is no room for it. */
    @Nullable
    CircuitBreaker get(String text) {
        String key = text.length() <= MAX_KEY_LENGTH ? text : shorten(text);
        Entry entry = entries.get(key);
        if (entry == null) {
            entry = add(key);
            // Making room may have brought keys up to date with their name.
            service.announcer.deliver();
            return entry == null ? null : entry.breaker;
        }
        if (lastStamp - entry.stamp > service.terms.config.maxKeys() >> YOUNG_SHIFT) {
            entry.stamp = ++lastStamp;
        }
        return entry.breaker;
    }

    Map<String, CircuitBreaker> all() {
        Map<String, CircuitBreaker> copy = new HashMap<>();
        entries.forEach((key, entry) -> copy.put(key, entry.breaker));
        return Collections.unmodifiableMap(copy);
    }

    /** The result is longer than any key that is kept whole, so it cannot be taken for one. */
    private static String shorten(String text) {
        ByteBuffer chars = ByteBuffer.allocate(2 * text.length());
        chars.asCharBuffer().put(text);
        int cut = text.offsetByCodePoints(MAX_KEY_LENGTH, -1);
        return text.substring(0, cut) + "..." + UUID.nameUUIDFromBytes(chars.array());
    }

    private synchronized @Nullable Entry add(String key) {
        Entry entry = entries.get(key);
        if (entry != null) {
            return entry;
        }
        while (entries.size() >= service.terms.config.maxKeys()) {
            if (!dropOne()) {
                return null;
            }
        }
        entry = new Entry(key, new CircuitBreaker(new StateMachine(service, key)));
        entry.stamp = ++lastStamp;
        enqueue(entry);
        entries.put(key, entry);
        return entry;
    }

    private boolean dropOne() {
        reviewNotClosed(false);
        Entry victim = oldestClosed();
        if (victim == null) {
            victim = reviewNotClosed(true);
        }
        return victim != null && entries.remove(victim.key, victim);
    }

    private @Nullable Entry oldestClosed() {
        // Bounded, since other threads may be stamping entries as fast as they are put back.
        for (int retries = byStamp.size(); !byStamp.isEmpty(); ) {
            Entry entry = byStamp.remove();
            if (entry.stamp != entry.queuedStamp && retries-- > 0) {
                enqueue(entry);
            } else if (entry.breaker.machine().worth() == StateMachine.Worth.CLOSED) {
                return entry;
            } else {
                notClosed.add(entry);
            }
        }
        return null;
    }

    /** Puts keys that have closed back in the queue or, if one has to go, returns the first that may. */
    private @Nullable Entry reviewNotClosed(boolean oneHasToGo) {
        for (int looks = Math.min(LOOKS_PER_NEW_KEY, notClosed.size()); looks > 0; looks--) {
            Entry entry = notClosed.remove();
            StateMachine.Worth worth = entry.breaker.machine().worth();
            if (oneHasToGo && worth != StateMachine.Worth.NEEDED) {
                return entry;
            } else if (worth == StateMachine.Worth.CLOSED) {
                enqueue(entry);
            } else {
                notClosed.add(entry);
            }
        }
        return null;
    }

    private void enqueue(Entry entry) {
        entry.queuedStamp = entry.stamp;
        byStamp.add(entry);
    }
}
