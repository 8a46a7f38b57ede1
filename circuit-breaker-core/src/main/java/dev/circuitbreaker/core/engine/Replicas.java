package dev.circuitbreaker.core.engine;

import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.core.Outcome;
import dev.circuitbreaker.core.rules.Outliers;
import dev.circuitbreaker.core.rules.Sample;
import dev.circuitbreaker.core.rules.Verdict;
import dev.circuitbreaker.core.util.Nanos;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The replicas behind one name, each shown as a key. It never refuses a call: it only narrows the list from which a load balancer
 * chooses. Its monitor guards {@link Outliers}, and is taken before any gate's.
 */
public final class Replicas {
    /** A list may be only part of the service, so a replica is forgotten only when none has had it for this long. */
    private static final long GONE = 10 * Nanos.SECOND;

    private static final int MOST_UNLISTED = 1000;

    /** A list as the balancer gave it, with the replica for each item. One may be there many times, to give it weight. */
    @SuppressWarnings("ArrayRecordComponent") // It is never compared.
    private record Listing(Object[] items, List<Replica> replicas, Set<Replica> distinct) {}

    private final Service service;
    private final Outliers outliers = new Outliers();
    private final Map<String, Replica> known = new ConcurrentHashMap<>();
    private volatile Listing listing = new Listing(new Object[0], List.of(), Set.of());
    private volatile long sweptAt;

    /** Whether any replica may be left out. */
    volatile boolean troubled;

    Replicas(Service service) {
        this.service = service;
    }

    /** Returns those to choose from, and never none. {@code attempts} are the caller's, if it makes retries. */
    public <T> List<T> narrow(List<T> all, Function<T, String> address, @Nullable Attempts attempts) {
        long now = service.clock.now();
        Listing given = listingOf(all, address, now);
        List<String> avoided = attempts == null ? List.of() : attempts.toAvoid();
        boolean isRetry = !avoided.isEmpty();
        if ((!troubled && !isRetry) || !service.settings.enforces()) {
            return all;
        }
        Set<Replica> unwanted = new HashSet<>();
        Replica probed = findLeftOut(given, unwanted, !isRetry, now);
        // The latest first, in case it has been to them all.
        for (String tried : avoided) {
            Replica replica = known.get(tried);
            if (replica != null && given.distinct.contains(replica) && unwanted.size() < given.distinct.size() - 1) {
                unwanted.add(replica);
            }
        }
        List<T> kept = new ArrayList<>(given.items.length);
        for (int i = 0; i < given.items.length; i++) {
            Replica replica = given.replicas.get(i);
            if (probed != null ? replica == probed : !unwanted.contains(replica)) {
                @SuppressWarnings("unchecked")
                T item = (T) given.items[i];
                kept.add(item);
            }
        }
        return kept;
    }

    /** Collects the replicas that are left out, up to half of them, and returns one that is due for a probe. */
    private synchronized @Nullable Replica findLeftOut(Listing given, Set<Replica> found, boolean mayProbe, long now) {
        troubled = false;
        boolean any = false;
        Replica probed = null;
        for (Replica replica : known.values()) {
            if (isLeftOut(replica, now)) {
                any = true;
                if (given.distinct.contains(replica) && 2 * (found.size() + 1) <= given.distinct.size()) {
                    found.add(replica);
                    boolean isHeld = replica.gate.lifecycle.phase.hold() != null;
                    probed = probed == null && mayProbe && !isHeld && Outliers.takesProbe(replica, now)
                            ? replica
                            : probed;
                }
            }
        }
        if (any) {
            troubled = true;
        }
        return probed;
    }

    /** An operator may hold one replica open, or close it. A hold on the whole name is for the name's own breaker to enforce. */
    private static boolean isLeftOut(Replica replica, long now) {
        Gate gate = replica.gate;
        if (!replica.isOut() && gate.lifecycle.phase.state() == CircuitState.CLOSED) {
            return false;
        }
        if (gate.state() == CircuitState.CLOSED) {
            Outliers.takeBack(replica, now);
        }
        return replica.isOut() || (gate.lifecycle.hasOwnHold() && gate.lifecycle.phase.state() == CircuitState.OPEN);
    }

    @SuppressWarnings("unchecked")
    private <T> Listing listingOf(List<T> all, Function<T, String> address, long now) {
        Object[] items = all.toArray();
        Listing last = listing;
        if (Arrays.equals(items, last.items) && now - sweptAt < GONE / 2) {
            return last;
        }
        List<Replica> replicas =
                Stream.of(items).map(item -> find(address.apply((T) item))).toList();
        replicas.forEach(replica -> replica.listedAt = now);
        Listing fresh = new Listing(items, replicas, new HashSet<>(replicas));
        listing = fresh;
        sweptAt = now;

        boolean crowded = known.size() > fresh.distinct.size() + MOST_UNLISTED;
        known.forEach((key, replica) -> {
            if (!fresh.distinct.contains(replica)
                    && !replica.gate.lifecycle.hasOwnHold()
                    && (crowded || now - replica.listedAt >= GONE)) {
                known.remove(key);
                service.keys.remove(key);
            }
        });
        return fresh;
    }

    private Replica find(String address) {
        Replica replica = known.get(address);
        if (replica != null) {
            return replica;
        }
        Replica fresh = Replica.shownBy(service.keys.get(address));
        return known.computeIfAbsent(address, unused -> fresh);
    }

    /** Returns the addresses of those that are left out, in order. */
    public List<String> leftOut() {
        return known.entrySet().stream()
                .filter(replica -> replica.getValue().gate.state() != CircuitState.CLOSED)
                .map(Map.Entry::getKey)
                .sorted()
                .toList();
    }

    public void started(String address, @Nullable Attempts attempts) {
        if (attempts != null) {
            attempts.visit(address);
        }
        Replica replica = known.get(address);
        if (replica != null) {
            synchronized (this) {
                follow(replica, outliers.onStart(replica, listing.distinct, service.clock.now()));
            }
            replica.gate.announce();
        }
    }

    public void ended(String address, Ending ending, long nanos) {
        Replica replica = known.get(address);
        if (replica == null) {
            return;
        }
        Judgement judgement = service.classification.judge(ending, service.config(), Call.Style.PERMIT);
        replica.count(judgement, address, nanos);
        if (judgement.outcome() == Outcome.IGNORED) {
            return;
        }
        Set<Replica> all = listing.distinct;
        List<Replica> needed;
        synchronized (this) {
            long now = service.clock.now();
            follow(
                    replica,
                    outliers.onEnd(
                            replica,
                            all,
                            judgement.outcome().isFailure(),
                            judgement.kind() == Sample.Kind.TIMEOUT,
                            nanos,
                            now));
            needed = outliers.review(all, now);
            needed.forEach(other -> follow(other, Outliers.NEEDED));
        }
        needed.forEach(other -> other.gate.announce());
        replica.gate.announce();
    }

    private void follow(Replica replica, @Nullable Verdict verdict) {
        if (verdict != null && !replica.followUnlessHeld(verdict)) {
            Outliers.takeBack(replica, service.clock.now());
        }
    }
}
