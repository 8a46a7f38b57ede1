package dev.circuitbreaker.core;

import dev.circuitbreaker.core.state.History;
import dev.circuitbreaker.core.state.Keys;
import dev.circuitbreaker.core.state.StateMachine;
import java.util.EnumMap;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.stream.Stream;

/** Internal. What the starter reads of a name's breaker, beyond what {@link CircuitBreaker} tells. */
public final class Readings {
    /** A reader of many keys runs the listeners of only a few. The others' events wait until those are next used or read. */
    private static final int KEYS_ANNOUNCED_PER_READ = 4;

    private final CircuitBreaker breaker;

    /** Reads the breaker given. */
    public Readings(CircuitBreaker breaker) {
        this.breaker = breaker;
    }

    /** Returns a snapshot without running listeners. They hear of a change that was due at the next call or read. */
    public CircuitBreakerSnapshot snapshot() {
        return Snapshot.of(breaker.machine());
    }

    /** Returns the commands that are still in the history, newest first. */
    public static Stream<Command> commandsIn(CircuitBreakerSnapshot seen) {
        return seen.history().stream().map(History::commandOf).flatMap(Optional::stream);
    }

    /** Returns how many keyed breakers have been dropped to stay within {@code max-keys}. */
    public long evictedKeys() {
        return breaker.machine().group.totals.evictedKeys.get();
    }

    /** Returns whether a call with a key has been made. */
    public boolean hasKeys() {
        return breaker.keys != null;
    }

    /** Returns the number of keyed breakers in each state. */
    public Map<CircuitState, Integer> keysByState() {
        Map<CircuitState, Integer> counts = new EnumMap<>(CircuitState.class);
        Stream.of(CircuitState.values()).forEach(state -> counts.put(state, 0));
        readKeys((key, machine) -> counts.merge(machine.state(), 1, Integer::sum));
        return counts;
    }

    /** Returns snapshots of the first so many keyed breakers that are not closed, in order of key. */
    public Map<String, CircuitBreakerSnapshot> keysNotClosed(int most) {
        Map<String, StateMachine> found = new TreeMap<>();
        readKeys((key, machine) -> {
            if (machine.state() != CircuitState.CLOSED) {
                found.put(key, machine);
            }
        });
        Map<String, CircuitBreakerSnapshot> snapshots = new TreeMap<>();
        found.entrySet().stream().limit(most).forEach(key -> snapshots.put(key.getKey(), Snapshot.of(key.getValue())));
        return snapshots;
    }

    /** Runs the follower after each change of settings, and when the name gets its first key. */
    public void onChange(Runnable follower) {
        breaker.machine().group.addFollower(follower);
    }

    private void readKeys(BiConsumer<String, StateMachine> reader) {
        Keys<CircuitBreaker> keys = breaker.keys;
        if (keys != null) {
            int[] announced = {0};
            keys.forEach((key, keyed) -> {
                reader.accept(key, keyed.machine());
                announced[0] += announced[0] < KEYS_ANNOUNCED_PER_READ
                                && keyed.machine().announce()
                        ? 1
                        : 0;
            });
        }
    }
}
