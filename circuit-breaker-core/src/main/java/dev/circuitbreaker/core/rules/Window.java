package dev.circuitbreaker.core.rules;

import dev.circuitbreaker.core.util.Nanos;
import java.time.Duration;
import java.util.BitSet;

/** Counts recent outcomes, and knows no thresholds. */
public abstract sealed class Window {
    long calls;
    long failures;

    public record Counts(long calls, long failures) {
        public double failureRate() {
            return 100.0 * failures / calls;
        }
    }

    abstract void add(boolean failed, long now);

    /** Changes nothing, or a read would hide from the policy that old successes have left. */
    Counts counts(long now) {
        return new Counts(calls, failures);
    }

    /** Returns whether one more success would change nothing. */
    boolean isAtRest() {
        return false;
    }

    /** The last so many calls, in a ring of one bit each. */
    static final class OfCalls extends Window {
        private final int size;
        private final BitSet ring = new BitSet(0);
        private int next;

        OfCalls(int size) {
            this.size = size;
        }

        @Override
        void add(boolean failed, long now) {
            calls = Math.min(size, calls + 1);
            failures += (failed ? 1 : 0) - (ring.get(next) ? 1 : 0);
            ring.set(next, failed);
            next = (next + 1) % size;
        }

        @Override
        boolean isAtRest() {
            return calls == size && failures == 0;
        }
    }

    /** The calls of the last so much time, in buckets. An outcome leaves up to one bucket early, and never late. */
    static final class OfTime extends Window {
        private static final int BUCKETS = 20;

        private final long bucketNanos;
        private final long[] bucketCalls = new long[BUCKETS];
        private final long[] bucketFailures = new long[BUCKETS];
        private long bucketStart;
        private int bucket;

        OfTime(Duration span, long now) {
            bucketNanos = Math.max(1, Nanos.of(span) / BUCKETS);
            bucketStart = now;
        }

        @Override
        void add(boolean failed, long now) {
            long ended = (now - bucketStart) / bucketNanos;
            bucketStart += ended * bucketNanos;
            for (long i = Math.min(ended, BUCKETS); i > 0; i--) {
                bucket = (bucket + 1) % BUCKETS;
                calls -= bucketCalls[bucket];
                failures -= bucketFailures[bucket];
                bucketCalls[bucket] = 0;
                bucketFailures[bucket] = 0;
            }
            calls++;
            bucketCalls[bucket]++;
            failures += failed ? 1 : 0;
            bucketFailures[bucket] += failed ? 1 : 0;
        }

        @Override
        Counts counts(long now) {
            long live = calls;
            long failed = failures;
            for (int i = 1; i <= Math.min((now - bucketStart) / bucketNanos, BUCKETS); i++) {
                live -= bucketCalls[(bucket + i) % BUCKETS];
                failed -= bucketFailures[(bucket + i) % BUCKETS];
            }
            return new Counts(live, failed);
        }
    }
}
