package dev.circuitbreaker.core;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import java.util.stream.LongStream;

/**
 * The calls of the last so much time, in 20 buckets: an outcome leaves up to a twentieth of the span early, and never
 * late. Successes go to one adder, and are settled into their bucket under the lock when the bucket ends.
 */
final class TimeWindow implements Window {
    static final int BUCKETS = 20;

    private final Ticker ticker;
    private final long bucketNanos;
    private final LongAdder successes = new LongAdder();
    private volatile long bucketStart;

    private final long[] calls = new long[BUCKETS];
    private final long[] failures = new long[BUCKETS];
    private int bucket;
    private long settled;

    TimeWindow(Duration span, Ticker ticker) {
        this.ticker = ticker;
        this.bucketNanos = Math.max(1, TimeUnit.NANOSECONDS.convert(span) / BUCKETS);
        this.bucketStart = ticker.nanos();
    }

    @Override
    public boolean addSuccess() {
        long now = ticker.nanos();
        boolean ended = now - bucketStart >= bucketNanos;
        if (ended) {
            age(now);
        }
        successes.increment();
        return ended;
    }

    @Override
    public synchronized Counts addFailure() {
        age(ticker.nanos());
        calls[bucket]++;
        failures[bucket]++;
        return sum();
    }

    @Override
    public synchronized Counts counts() {
        age(ticker.nanos());
        return sum();
    }

    @Override
    public long calls() {
        return counts().calls();
    }

    private Counts sum() {
        return new Counts(
                LongStream.of(calls).sum() + successes.sum() - settled,
                LongStream.of(failures).sum());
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
