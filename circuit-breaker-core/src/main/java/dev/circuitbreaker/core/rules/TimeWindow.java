package dev.circuitbreaker.core.rules;

import dev.circuitbreaker.core.util.Clock;
import java.time.Duration;
import java.util.concurrent.atomic.LongAdder;

/**
 * The calls of the last so much time, in 20 buckets: an outcome leaves up to a twentieth of the span early, and never
 * late. Successes go to one adder, and are settled into their bucket under the lock when the bucket ends. Only an
 * outcome moves the window on. A read leaves out what has expired, or it would hide that from the rule.
 */
final class TimeWindow implements Window {
    static final int BUCKETS = 20;

    private final Clock clock;
    private final long bucketNanos;
    private final LongAdder successes = new LongAdder();
    private volatile long bucketStart;

    private final long[] calls = new long[BUCKETS];
    private final long[] failures = new long[BUCKETS];
    private int bucket;
    private long settled;

    TimeWindow(Duration span, Clock clock, long start) {
        this.clock = clock;
        this.bucketNanos = Math.max(1, Clock.nanos(span) / BUCKETS);
        this.bucketStart = start;
    }

    @Override
    public boolean addSuccess(long reading) {
        long now = clock.orNow(reading);
        boolean ended = now - bucketStart >= bucketNanos;
        if (ended) {
            age(now);
        }
        successes.increment();
        return ended;
    }

    @Override
    public synchronized Counts addFailure(long now) {
        age(clock.orNow(now));
        calls[bucket]++;
        failures[bucket]++;
        return sumOfLatest(BUCKETS);
    }

    @Override
    public synchronized Counts counts() {
        return sumOfLatest(BUCKETS - (clock.now() - bucketStart) / bucketNanos);
    }

    @Override
    public long calls() {
        return counts().calls();
    }

    private Counts sumOfLatest(long buckets) {
        long all = buckets > 0 ? successes.sum() - settled : 0;
        long failed = 0;
        for (int back = 0; back < Math.min(buckets, BUCKETS); back++) {
            all += calls[Math.floorMod(bucket - back, BUCKETS)];
            failed += failures[Math.floorMod(bucket - back, BUCKETS)];
        }
        return new Counts(all, failed);
    }

    private synchronized void age(long now) {
        long ended = (now - bucketStart) / bucketNanos;
        if (ended <= 0) {
            return;
        }
        long total = successes.sum();
        calls[bucket] += total - settled;
        settled = total;
        for (long i = Math.min(ended, BUCKETS); i > 0; i--) {
            bucket = (bucket + 1) % BUCKETS;
            calls[bucket] = 0;
            failures[bucket] = 0;
        }
        bucketStart = bucketStart + ended * bucketNanos;
    }
}
