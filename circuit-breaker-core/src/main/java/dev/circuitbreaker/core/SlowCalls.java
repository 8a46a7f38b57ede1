package dev.circuitbreaker.core;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Finds the slow calls of a closed phase while they still run. Calls that start within an eighth of the threshold of one
 * another share a {@link Batch}, which only counts those still running. So there are at most a dozen batches, however many
 * calls are in flight, and the next call or read takes a whole batch once its youngest call must be slow.
 *
 * <p>The rule gets a batch's slow calls one by one, over the next eighth. Together they would look like a run of
 * failures, though each may have had a hundred successes around it.
 */
final class SlowCalls {
    private static final long TAKEN = Long.MIN_VALUE / 2;

    private final Closed phase;
    private final long threshold;
    private final long batchNanos;
    private final Deque<Batch> batches = new ArrayDeque<>(12);
    private volatile Batch newest;
    private volatile long nextDueAt;

    SlowCalls(Closed phase, Duration threshold) {
        this.phase = phase;
        // Halved at most, so that adding a batch's length cannot overflow.
        this.threshold = Math.min(TimeUnit.NANOSECONDS.convert(threshold), Long.MAX_VALUE / 2);
        this.batchNanos = Math.max(1, this.threshold / 8);
        this.newest = new Batch(phase.machine.now());
        this.nextDueAt = newest.dueAt;
        batches.add(newest);
    }

    Ticket join(long start) {
        Batch batch = newest;
        if (start - batch.start >= batchNanos) {
            batch = batchFor(start);
        }
        // A thread that stalled here for a whole threshold finds its batch taken, and goes unwatched.
        return batch.running.incrementAndGet() > 0 ? batch : phase;
    }

    /** Returns how many more slow calls the rule is to get now. Each is returned once, and its own end then counts nothing. */
    long takeOverdue(long now) {
        return now - nextDueAt >= 0 ? take(now) : 0;
    }

    private synchronized long take(long now) {
        batchFor(now);
        long overdue = 0;
        for (Batch oldest = batches.getFirst(); now - oldest.dueAt >= 0; oldest = batches.getFirst()) {
            if (oldest.giveOne()) {
                overdue++;
            }
            if (oldest.given >= oldest.slow) {
                batches.removeFirst();
            }
        }
        nextDueAt = batches.getFirst().dueAt;
        return overdue;
    }

    private void count(long slow) {
        if (slow > 0) {
            phase.machine.service.totals.countSlow(slow);
        }
    }

    private synchronized Batch batchFor(long now) {
        if (now - newest.start >= batchNanos) {
            newest = new Batch(now);
            batches.add(newest);
        }
        return newest;
    }

    private final class Batch implements Ticket {
        private final long start;
        private final AtomicLong running = new AtomicLong();

        /** When it is to be taken, and after that, when its next slow call is. */
        private long dueAt;

        private long slow;
        private long given;

        Batch(long start) {
            this.start = start;
            this.dueAt = start + threshold + batchNanos;
        }

        /** Returns whether there was one more slow call to give. Runs under the outer lock. */
        private boolean giveOne() {
            if (given == 0) {
                slow = running.getAndSet(TAKEN);
                count(slow);
            }
            dueAt += batchNanos / Math.max(1, slow);
            return given++ < slow;
        }

        @Override
        public @Nullable Ticket responded(long callStart) {
            return leave(callStart, true) ? phase.responded(callStart) : null;
        }

        @Override
        public void end(long callStart, Outcome outcome) {
            if (leave(callStart, !outcome.isFailure())) {
                phase.end(callStart, outcome);
            }
        }

        /** Returns false if the call has been counted as slow, before or now. */
        private boolean leave(long callStart, boolean judgeTime) {
            if (running.decrementAndGet() < 0) {
                return false;
            }
            boolean late = judgeTime && phase.machine.now() - callStart > threshold;
            if (late) {
                count(1);
                phase.judgeSlow(1);
            }
            return !late;
        }
    }
}
