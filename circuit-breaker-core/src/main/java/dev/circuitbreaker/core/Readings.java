package dev.circuitbreaker.core;

import dev.circuitbreaker.core.state.Keys;
import dev.circuitbreaker.core.state.StateMachine;
import dev.circuitbreaker.core.state.Status;
import dev.circuitbreaker.core.state.Totals;
import java.util.EnumMap;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;

/**
 * Internal. The present figures of a name's breaker, each read by itself, so that a scrape needs no snapshot. They mean what
 * they do in {@link CircuitBreakerSnapshot}.
 */
public final class Readings {
    /** A reader of many keys runs the listeners of only a few. The others' events wait until those are next used or read. */
    private static final int KEYS_ANNOUNCED_PER_READ = 4;

    private final CircuitBreaker breaker;

    /** Reads the breaker given. */
    public Readings(CircuitBreaker breaker) {
        this.breaker = breaker;
    }

    /** The counts since start-up. */
    public enum Total {
        SUCCESSES(totals -> totals.successes.sum()),
        FAILURES(totals -> totals.failures.sum()),
        IGNORED(totals -> totals.ignored.sum()),
        REJECTED(totals -> totals.rejected.sum()),
        WOULD_REJECT(totals -> totals.wouldReject.sum()),
        FALLBACKS(totals -> totals.fallbacks.sum()),
        EVICTED_KEYS(totals -> totals.evictedKeys.get());

        @SuppressWarnings("ImmutableEnumChecker") // It has no state.
        private final ToLongFunction<Totals> read;

        Total(ToLongFunction<Totals> read) {
            this.read = read;
        }
    }

    /** Returns one count. */
    public long total(Total total) {
        return total.read.applyAsLong(upToDate().group.totals);
    }

    /** Returns how often it has entered a state. */
    public long transitionsTo(CircuitState state) {
        return upToDate().group.totals.transitions().getOrDefault(state, 0L);
    }

    /** Returns whether it is held. */
    public boolean forced() {
        return status().phase().hold().isPresent();
    }

    /** Returns the percentage of the window that has failed. */
    public Optional<Double> failureRate() {
        return Snapshot.failureRate(status().phase().window(), breaker.getConfig());
    }

    /** Returns the calls that may be in flight. */
    public Optional<Integer> limit() {
        return status().limit();
    }

    /** Returns the calls in flight under that limit. */
    public Optional<Integer> running() {
        return status().running();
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

    private Status status() {
        return Status.of(breaker.machine());
    }

    /** Time alone may have changed the state, or made a running call slow. Listeners hear of it at the next call or snapshot. */
    private StateMachine upToDate() {
        StateMachine machine = breaker.machine();
        machine.state();
        return machine;
    }
}
