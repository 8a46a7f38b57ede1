package dev.circuitbreaker.core.engine;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.core.util.Log;
import dev.circuitbreaker.core.util.LogLimit;
import dev.circuitbreaker.core.util.Nanos;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The keyed gates of one name, up to {@code max-keys}. To make room it drops the least recently used key that is not busy or in
 * trouble. A dropped gate goes on working for whoever still holds it, and still follows its name's commands.
 */
public final class Keys {
    private static final int MAX_KEY_LENGTH = 200;
    /** The keys that are looked at for one new key, so that no call pays for the whole table. */
    private static final int MAX_LOOKS = 256;
    /** When more than this many were passed over, they go to the back, so that the next look is short. */
    private static final int MAX_LEFT_IN_FRONT = 8;
    /** A reader of all keys runs the listeners of only so many. The others' events wait until those are next used or read. */
    private static final int ANNOUNCED_PER_READ = 4;

    /** What would be lost by dropping a key. */
    private enum Worth {
        /** It is closed, or nobody has called it for a long time. */
        LITTLE,
        /** It is ready to probe, but nobody has called it lately. */
        SOME,
        MUCH
    }

    private final Service service;
    private final LogLimit warnings = new LogLimit(1);
    private final Map<String, Gate> gates = new LinkedHashMap<>(0, 0.75f, true);
    private long evicted;

    Keys(Service service) {
        this.service = service;
    }

    /** Returns the key's gate, or the name's own if there is no key or no room for it. */
    public Gate get(@Nullable String text) {
        if (text == null) {
            return service.gate;
        }
        String key = text.length() <= MAX_KEY_LENGTH ? text : shorten(text);
        Gate known;
        synchronized (this) {
            known = gates.get(key);
        }
        return known != null ? known : add(key);
    }

    /** The result is longer than any key that is kept whole, so it cannot be taken for one. */
    private static String shorten(String text) {
        ByteBuffer chars = ByteBuffer.allocate(2 * text.length());
        chars.asCharBuffer().put(text);
        int cut = text.offsetByCodePoints(MAX_KEY_LENGTH, -1);
        return text.substring(0, cut) + "..." + UUID.nameUUIDFromBytes(chars.array());
    }

    private Gate add(String key) {
        int most = service.config().maxKeys();
        Gate dropped = null;
        Gate added;
        boolean first;
        synchronized (this) {
            first = gates.isEmpty();
            for (Gate victim;
                    !gates.containsKey(key) && gates.size() >= most && (victim = findVictim()) != null;
                    evicted++) {
                dropped = gates.remove(victim.key);
            }
            added = gates.size() < most ? gates.computeIfAbsent(key, service::newKey) : gates.get(key);
        }
        if (first) {
            service.tellFollowers();
        }
        if (dropped != null) {
            dropped.announce();
        }
        if ((added == null || (dropped != null && dropped.hasFailures())) && warnings.allows(service.clock.now())) {
            Log.LOG.log(
                    System.Logger.Level.WARNING,
                    Log.subject(service.name, null) + " is at max-keys (" + most + "), so "
                            + (added == null
                                    ? "new keys share the name's own breaker"
                                    : "it dropped a key that had failures")
                            + ". Raise max-keys, or use a key with fewer values.");
        }
        return requireNonNullElse(added, service.gate);
    }

    private @Nullable Gate findVictim() {
        List<Gate> passed = new ArrayList<>();
        Gate victim = null;
        for (Gate gate : gates.values()) {
            Worth worth = worthOf(gate);
            if (worth == Worth.LITTLE || (worth == Worth.SOME && victim == null)) {
                victim = gate;
            }
            if (worth == Worth.LITTLE || (passed.add(gate) && passed.size() == MAX_LOOKS)) {
                break;
            }
        }
        if (passed.size() > MAX_LEFT_IN_FRONT) {
            passed.forEach(gate -> gates.put(gate.key, gate));
        }
        return victim;
    }

    private static Worth worthOf(Gate gate) {
        synchronized (gate) {
            long now = gate.timing.catchUp(gate.service.clock.now());
            Phase phase = gate.lifecycle.phase;
            // A new gate for the key would have every slot free, and none of this one's own holds.
            if (gate.calls.slots > 0
                    || (gate.waiters != null && !gate.waiters.isEmpty())
                    || gate.lifecycle.hasOwnHold()
                    || phase.state() == CircuitState.OPEN) {
                return Worth.MUCH;
            }
            long idle = phase.state() == CircuitState.CLOSED
                    ? Nanos.NEVER
                    : (now - gate.calledAt) / Math.max(1, gate.lifecycle.policy.patience());
            return idle >= 10 ? Worth.LITTLE : idle >= 1 ? Worth.SOME : Worth.MUCH;
        }
    }

    synchronized void remove(String key) {
        gates.remove(key);
    }

    public synchronized List<Gate> all() {
        return List.copyOf(gates.values());
    }

    public synchronized boolean isEmpty() {
        return gates.isEmpty();
    }

    /** Returns how many keys have been dropped to stay within {@code max-keys}. */
    public synchronized long evicted() {
        return evicted;
    }

    /** Returns the first so many keys that are not closed, in order of key. It runs no listener. */
    public List<Gate> notClosed(int most) {
        return all().stream()
                .filter(gate -> gate.state() != CircuitState.CLOSED)
                .sorted(Comparator.comparing(gate -> requireNonNull(gate.key)))
                .limit(most)
                .toList();
    }

    /** Returns how many keys are in each state. */
    public Map<CircuitState, Integer> byState() {
        Map<CircuitState, Integer> found = new EnumMap<>(CircuitState.class);
        Stream.of(CircuitState.values()).forEach(state -> found.put(state, 0));
        int announced = 0;
        for (Gate gate : all()) {
            found.merge(gate.state(), 1, Integer::sum);
            announced += announced < ANNOUNCED_PER_READ && gate.announce() ? 1 : 0;
        }
        return found;
    }
}
