package dev.circuitbreaker.core.engine;

import dev.circuitbreaker.core.rules.Sample;
import dev.circuitbreaker.core.util.Nanos;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The last few failures of a name and its keys, for people to read. No decision uses them, and a success never comes here. */
public final class RecentFailures {
    private static final int KEPT = 20;
    private static final long RECENT = 60 * Nanos.SECOND;

    /** A call with nothing to track reads no clock, unless it is among the first so many after start-up or a failure. */
    private static final int TIMED = 1000;

    /**
     * One failed call, or one failed try.
     *
     * @param exception only a class name: messages can hold secrets, and exceptions can hold anything
     */
    public record Failure(
            Instant at,
            @Nullable Long millis,
            String exception,
            Origin origin,
            @Nullable String key) {}

    /** How many of the recent calls have failed. */
    public record Share(long calls, long failed) {
        public boolean isHigh() {
            return failed >= 5 && 5 * failed >= calls;
        }
    }

    /** With the totals as they stood before it. */
    private record Entry(Failure failure, long at, long successes, long failures) {}

    private final Totals totals;
    private volatile List<Entry> newestFirst = List.of();

    /** A race only times a call more or less. */
    int callsToTime = TIMED;

    RecentFailures(Totals totals) {
        this.totals = totals;
    }

    /** Call it before the failure is counted. {@code nanos} is negative if the call was not timed. */
    synchronized void add(Judgement judgement, @Nullable String host, @Nullable String key, long nanos, long now) {
        String exception = judgement.kind() == Sample.Kind.SLOW
                ? "slow call"
                : judgement.evidence() == null
                        ? "unknown"
                        : judgement.evidence().getClass().getName();
        Origin origin = host == null
                ? judgement.origin()
                : new Origin(judgement.origin().status(), host);
        Failure failure = new Failure(
                Instant.now(), nanos < 0 ? null : TimeUnit.NANOSECONDS.toMillis(nanos), exception, origin, key);
        List<Entry> entries = new ArrayList<>(newestFirst.subList(0, Math.min(KEPT - 1, newestFirst.size())));
        entries.add(0, new Entry(failure, now, totals.successes.sum(), totals.failures.sum()));
        newestFirst = entries;
        callsToTime = TIMED;
    }

    public List<Failure> list() {
        return newestFirst.stream().map(Entry::failure).toList();
    }

    Optional<String> latest() {
        List<Entry> entries = newestFirst;
        return entries.isEmpty() ? Optional.empty() : Optional.of(entries.get(0).failure.exception);
    }

    /** Counts from the oldest failure that is kept, leaving out those before {@code from} or over a minute ago. */
    Optional<Share> share(long from, long now) {
        Entry oldest = null;
        for (Entry entry : newestFirst) {
            oldest = entry.at >= from && now - entry.at < RECENT ? entry : oldest;
        }
        long failed = oldest == null ? 0 : totals.failures.sum() - oldest.failures;
        return oldest == null || failed == 0
                ? Optional.empty()
                : Optional.of(new Share(totals.successes.sum() - oldest.successes + failed, failed));
    }
}
