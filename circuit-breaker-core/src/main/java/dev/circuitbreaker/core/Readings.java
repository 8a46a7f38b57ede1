package dev.circuitbreaker.core;

import dev.circuitbreaker.core.state.BreakerGroup;
import dev.circuitbreaker.core.state.History;
import dev.circuitbreaker.core.state.Keys;
import dev.circuitbreaker.core.state.StateMachine;
import dev.circuitbreaker.core.state.Status;
import java.time.Instant;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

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

    /**
     * What is wrong, as it holds through a whole incident.
     *
     * @param state the state, except that it stays open between probes that fail
     * @param cause in words that do not change with each probe
     */
    public record Incident(CircuitState state, String cause) {}

    /**
     * The refusals of the present trouble, by the name and its keys.
     *
     * @param lately whether there was one in the last 30 seconds
     * @param byCap whether the latest was by a closed breaker at its limit
     * @param key the key of the latest
     */
    public record Refused(
            long calls,
            Instant since,
            boolean lately,
            boolean byCap,
            @Nullable String key) {}

    /** Returns what is wrong with a breaker that is not closed. */
    public Incident incident() {
        Status status = Status.of(breaker.machine());
        return new Incident(status.stillDown() ? CircuitState.OPEN : status.phase().state, status.incident());
    }

    /** Returns the refusals of the present trouble, if there are any. */
    public Optional<Refused> refused() {
        BreakerGroup group = breaker.machine().group;
        long now = group.clock.now();
        return Optional.of(group.totals.refusals)
                .filter(run -> run.isOf(breaker.machine().current(), now))
                .map(run -> new Refused(
                        group.totals.rejected.sum() - run.before(),
                        Instant.ofEpochMilli(run.sinceMillis()),
                        run.isRecent(now),
                        run.byCap(),
                        run.key()));
    }

    /** Returns the calls that are running under the name and its keys, if its settings have them counted. */
    public Optional<Long> inFlight() {
        StateMachine machine = breaker.machine();
        // The sum is not taken at one moment, so it may have a call's end without its start.
        return machine.countsInFlight()
                ? Optional.of(Math.max(0, machine.group.totals.inFlight.sum()))
                : Optional.empty();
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
        readKeys((key, keyed) -> counts.merge(keyed.machine().state(), 1, Integer::sum));
        return counts;
    }

    /** Returns the first so many keyed breakers that are not closed, in order of key. */
    public List<Map.Entry<String, Readings>> keysNotClosed(int most) {
        Map<String, Readings> found = new TreeMap<>();
        readKeys((key, keyed) -> {
            if (keyed.machine().state() != CircuitState.CLOSED) {
                found.put(key, new Readings(keyed));
            }
        });
        return found.entrySet().stream().limit(most).toList();
    }

    /** Runs the follower after each change of settings, and when the name gets its first key. */
    public void onChange(Runnable follower) {
        breaker.machine().group.addFollower(follower);
    }

    private void readKeys(BiConsumer<String, CircuitBreaker> reader) {
        Keys<CircuitBreaker> keys = breaker.keys;
        if (keys != null) {
            int[] announced = {0};
            keys.forEach((key, keyed) -> {
                reader.accept(key, keyed);
                announced[0] += announced[0] < KEYS_ANNOUNCED_PER_READ
                                && keyed.machine().announce()
                        ? 1
                        : 0;
            });
        }
    }
}
