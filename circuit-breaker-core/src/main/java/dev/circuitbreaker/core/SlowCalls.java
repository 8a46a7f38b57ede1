package dev.circuitbreaker.core;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Finds the slow calls of a closed phase while they still run. Calls that start within a quarter of the threshold of
 * one another share a {@link Batch}, which only counts those still running. So there are at most six batches, however
 * many calls are in flight, and the next call or read takes a whole batch once its youngest call must be slow.
 */
final class SlowCalls {
    private static final long TAKEN = Long.MIN_VALUE / 2;

    private final Closed phase;
    private final long threshold;
    private final long batchNanos;
    private final Deque<Batch> batches = new ArrayDeque<>(6);
    private volatile Batch newest;
    private volatile long oldestStart;

    SlowCalls(Closed phase, Duration threshold) {
        this.phase = phase;
        // Halved at most, so that adding a batch's length cannot overflow.
        this.threshold = Math.min(TimeUnit.NANOSECONDS.convert(threshold), Long.MAX_VALUE / 2);
        this.batchNanos = Math.max(1, this.threshold / 4);
        this.newest = new Batch(phase.machine.now());
        this.oldestStart = newest.start;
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

    /** Returns how many running calls have become slow. Each is returned once, and its own end then counts nothing. */
    long takeOverdue(long now) {
        return isOverdue(oldestStart, now) ? take(now) : 0;
    }

    private boolean isOverdue(long batchStart, long now) {
        return now - batchStart >= threshold + batchNanos;
    }

    private synchronized long take(long now) {
        batchFor(now);
        long overdue = 0;
        while (isOverdue(batches.getFirst().start, now)) {
            overdue += batches.removeFirst().running.getAndSet(TAKEN);
        }
        oldestStart = batches.getFirst().start;
        return overdue;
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

        Batch(long start) {
            this.start = start;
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
            boolean slow = judgeTime && phase.machine.now() - callStart > threshold;
            phase.countSlow(slow ? 1 : 0);
            return !slow;
        }
    }
}
