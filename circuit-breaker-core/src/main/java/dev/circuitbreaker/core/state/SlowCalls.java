package dev.circuitbreaker.core.state;

import dev.circuitbreaker.core.util.Clock;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Finds the slow calls of a closed phase while they still run. Calls that start within an eighth of the threshold of one
 * another share a {@link Batch}, which only counts those still running. So there are at most a dozen batches, however many
 * calls are in flight. Once a batch's youngest call must be slow, all are, and it does not matter which one is counted.
 *
 * <p>They fall due one by one, over the next eighth. Together they would look like a run of failures, though each may have
 * had a hundred successes around it.
 */
final class SlowCalls {
    final long threshold;
    volatile long dueAt = Clock.NEVER;

    private final Phase phase;
    private final long batchNanos;
    private final Deque<Batch> batches = new ArrayDeque<>(12);
    private volatile @Nullable Batch newest;

    SlowCalls(Phase phase, long threshold) {
        this.phase = phase;
        this.threshold = threshold;
        this.batchNanos = Math.max(1, threshold / 8);
    }

    Admission join(long start) {
        Batch batch = newest;
        if (batch == null || start - batch.start >= batchNanos) {
            batch = batchFor(start);
        }
        batch.running.incrementAndGet();
        return batch;
    }

    /** Takes the call that is due. Returns false if its batch has none left. */
    synchronized boolean takeOne() {
        Batch oldest = batches.getFirst();
        if (oldest.step < 0) {
            oldest.step = batchNanos / Math.max(1, oldest.running.get());
        }
        boolean taken = oldest.leave();
        oldest.dueAt += oldest.step;
        if (oldest.running.get() <= 0) {
            batches.removeFirst();
        }
        dueAt = batches.isEmpty() ? Clock.NEVER : batches.getFirst().dueAt;
        return taken;
    }

    private synchronized Batch batchFor(long start) {
        Batch batch = newest;
        if (batch == null || start - batch.start >= batchNanos) {
            batch = new Batch(start);
            batches.add(batch);
            dueAt = batches.getFirst().dueAt;
            newest = batch;
        }
        return batch;
    }

    private final class Batch extends Admission {
        private final long start;
        private final AtomicLong running = new AtomicLong();
        private long dueAt;
        private long step = -1;

        Batch(long start) {
            this.start = start;
            this.dueAt = Clock.after(start + batchNanos, threshold);
        }

        @Override
        Phase phase() {
            return phase;
        }

        @Override
        boolean leave() {
            if (running.decrementAndGet() >= 0) {
                return true;
            }
            running.incrementAndGet();
            return false;
        }

        @Override
        long slowAfter() {
            return threshold;
        }
    }
}
