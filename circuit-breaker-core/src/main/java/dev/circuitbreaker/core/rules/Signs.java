package dev.circuitbreaker.core.rules;

import static dev.circuitbreaker.core.CircuitState.HALF_OPEN;

import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.Ending;
import dev.circuitbreaker.core.Outcome;
import dev.circuitbreaker.core.util.Clock;
import dev.circuitbreaker.core.util.Text;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * The adaptive rule's eyes. It watches calls for the signs that refusing would help: all fail, most time out, or its
 * {@link Backlog} grows. Quick errors beside successes are no such sign. It takes no lock, and lasts as long as its breaker.
 *
 * <p>Errors come back sooner than successes, and timeouts later, so a call is judged beside those that started with it.
 */
final class Signs implements TripRule {
    /** Calls that make a batch, and the least time that one is open, which bounds how many are made. */
    private static final int BATCH = 20;

    private static final long BATCH_NANOS = 10_000_000;

    /** In a flood of more calls than this to a batch, the clock's cost would show, so only one call in so many is watched. */
    private static final int FLOOD = 500;

    private static final int ONE_IN = 32;

    /** Timeouts must lead successes by this many, and by more where many calls are in flight. */
    private static final double LEAD = 4;

    enum Sign {
        FAILURES,
        HANGS,
        QUEUE
    }

    final Latency latency = new Latency();
    final Backlog backlog = new Backlog(latency);
    private final Clock clock;
    private final AtomicInteger failuresInARow = new AtomicInteger();
    private volatile Batch batch;
    private volatile boolean watchesAll;
    private volatile double usualRun;
    private volatile double lead;
    private volatile long fineAt;
    private volatile long timedOutAt;
    private volatile long succeededAt;
    private volatile long countsFrom;
    private volatile boolean silent;

    volatile @Nullable Sign found;
    volatile boolean allFail;
    volatile Outcome lastFailure = Outcome.FAILURE;
    volatile long timeouts;

    /** When a call that was admitted while closed last ended. */
    volatile long lateAt;

    /** The calls that it took for a hang were only slow. */
    volatile boolean silenceEnded;

    Signs(Clock clock, long now) {
        this.clock = clock;
        this.batch = new Batch(now, true, 1);
        this.succeededAt = now;
    }

    Signs under(CircuitBreakerConfig config) {
        watchesAll = config.slowCallThreshold().isPresent();
        latency.giveTimeout(Math.min(
                config.callTimeout().map(Clock::nanos).orElse(Clock.NEVER),
                config.slowCallThreshold().map(Clock::nanos).orElse(Clock.NEVER)));
        return this;
    }

    /** Forgets the trouble, and keeps what is usual. */
    void close(long now) {
        forgetFailures(now);
        failuresInARow.set(0);
        allFail = false;
        silent = false;
        silenceEnded = false;

        backlog.restart(now);
    }

    /** The service is back, so calls that started earlier say nothing of it when they fail. */
    void forgetFailures(long startedBefore) {
        countsFrom = startedBefore;
        lead = 0;
    }

    @Override
    public boolean isAtRest() {
        return true;
    }

    @Override
    public boolean timesCalls() {
        return batch.weight == 1 || ThreadLocalRandom.current().nextInt(ONE_IN) == 0;
    }

    @Override
    public @Nullable Verdict onArrival(long now) {
        Backlog.Sign seen = backlog.look(now);
        if (seen == Backlog.Sign.QUEUE) {
            found = Sign.QUEUE;
            return new Verdict(HALF_OPEN, backlog.running() + " calls have piled up, and their queue keeps growing");
        }
        if (seen == Backlog.Sign.SILENCE || mostHang(now)) {
            silent = seen == Backlog.Sign.SILENCE;
            found = Sign.HANGS;
            return new Verdict(HALF_OPEN, describeFailures(now));
        }
        return null;
    }

    @Override
    public CallWatcher onStart(long now) {
        return watch(now, true);
    }

    CallWatcher watch(long now, boolean closed) {
        latency.onStart(now / 1e9);
        Batch open = batch;
        long age = now - open.began;
        if (open.closed != closed
                || open.counted != backlog.young
                || (age > BATCH_NANOS
                        && (open.size() >= BATCH || open.weight > 1 || age / 1e9 > latency.bearable() / 2))) {
            boolean flood =
                    closed && !watchesAll && (double) open.size() * open.weight * BATCH_NANOS > (double) FLOOD * age;
            open = open.next(now, closed, flood ? ONE_IN : 1);
            batch = open;
        }
        open.running.incrementAndGet();
        open.counted.addAndGet(open.weight);
        return open;
    }

    @Override
    public @Nullable Verdict onSuccess(long now) {
        return null;
    }

    @Override
    public @Nullable Verdict onFailure(long now) {
        if (batch.weight > 1 && failuresInARow.get() > 1) {
            // In trouble every call is watched.

            batch = new Batch(clock.now(), true, 1);
        }
        if (!allFail) {
            return null;
        }
        found = Sign.FAILURES;
        return Verdict.open(describeFailures(clock.orNow(now)));
    }

    @Override
    public @Nullable Verdict onIgnored(long now) {
        return allFail ? onFailure(now) : null;
    }

    @Override
    public boolean hasFailures() {
        return failuresInARow.get() > 0 || lead > 0;
    }

    @Override
    public void onSlowCall(long now) {
        addTimeout(true, now);
        allFail |= failuresInARow.incrementAndGet() >= failuresForOutage();
        lastFailure = Outcome.FAILURE;
    }

    @SuppressWarnings("NonAtomicVolatileUpdate") // A lost update drops one sample.
    private void addTimeout(boolean withMostOfItsBatch, long now) {
        timedOutAt = now;
        timeouts++;
        lead = withMostOfItsBatch ? Math.min(lead + 1, 2 * leadNeeded()) : lead;
    }

    /** Where errors are usual, so are runs of them. One of eight times the mean length is very rare. */
    private double failuresForOutage() {
        return Outage.FAILURES + Math.floor(8 * usualRun);
    }

    private double leadNeeded() {
        return LEAD + Math.sqrt(Math.max(0, backlog.running())) / 2;
    }

    /** A minority of hangs makes such a lead by chance now and then, but not for long. */
    boolean mostHang(long now) {
        return lead > 0 && lead >= leadNeeded() && (now - fineAt) / 1e9 > latency.timeout() / 2;
    }

    boolean manyHang() {
        return lead >= LEAD;
    }

    boolean isSilent(long since) {
        return succeededAt < since;
    }

    String describeFailures(long now) {
        double timeout = latency.timeout();
        boolean hang = silent || manyHang() || (timeouts > 0 && (now - timedOutAt) / 1e9 < 2 * timeout);
        String seen = !hang
                ? "calls fail"
                : Double.isFinite(timeout) ? "calls time out after " + spell(timeout) : "calls hang";
        long quiet = now - succeededAt;
        return failuresInARow.get() == 0 && !silent && quiet / 1e9 < timeout / 2
                ? "most " + seen
                : seen + "; none has succeeded for " + Text.roughly(quiet);
    }

    static String spell(double seconds) {
        return Text.roughly((long) (seconds * 1e9) + 500_000);
    }

    /** Calls that started together. */
    private final class Batch implements CallWatcher {
        final AtomicInteger counted = backlog.young;
        final AtomicInteger running = new AtomicInteger();
        final AtomicInteger failed = new AtomicInteger();
        final boolean closed;
        final int weight;
        volatile int succeeded;
        volatile long began;

        Batch(long began, boolean closed, int weight) {
            this.began = began;
            this.closed = closed;
            this.weight = weight;
        }

        int size() {
            return running.get() + failed.get() + succeeded;
        }

        /** One whose calls have all ended is used again. */
        Batch next(long now, boolean nextClosed, int nextWeight) {
            if (running.get() > 0 || nextClosed != closed || nextWeight != weight || counted != backlog.young) {
                return new Batch(now, nextClosed, nextWeight);
            }
            failed.set(0);
            succeeded = 0;
            began = now;
            return this;
        }

        @Override
        public void onEnd(Outcome outcome, Ending ending, long start, long now) {
            running.decrementAndGet();
            counted.addAndGet(-weight);
            if (closed && !Signs.this.batch.closed) {
                lateAt = now;
            }
            if (outcome == Outcome.SUCCESS) {
                succeeded(start, now);
                return;
            }
            latency.onNoAnswer(start / 1e9);
            if (start >= countsFrom && (outcome.isFailure() || Classification.isCancellation(ending))) {
                double took = (now - start) / 1e9;
                boolean saysSo = Classification.isTimeout(ending);
                boolean mereError = outcome.isFailure() && !saysSo && !allFail && latency.isMereError(took);
                boolean timedOut = !mereError && latency.timedOut(took, saysSo, (now - succeededAt) / 1e9);
                if (timedOut || outcome.isFailure()) {
                    failed(outcome, timedOut, start, now);
                }
            }
        }

        @SuppressWarnings("NonAtomicVolatileUpdate") // A lost update drops one sample.
        private void succeeded(long start, long now) {
            double took = (now - start) / 1e9;
            if (silent && took > latency.bearable() && !Double.isFinite(latency.timeout())) {
                // The first of the slow calls to end is one of the quickest.
                latency.setUsual(2 * took);
                silenceEnded = true;
            }
            silent = false;
            succeeded++;
            succeededAt = now;
            usualRun += (Math.min(failuresInARow.getAndSet(0), failuresForOutage()) - usualRun) / BATCH;
            allFail = false;
            lead = Math.max(0, lead - 1);
            fineAt = lead == 0 ? now : fineAt;
            backlog.onSuccess(took, weight);
            latency.onSuccess(
                    start / 1e9,
                    took,
                    Math.max(1, backlog.running() / weight + 1),
                    Signs.this.batch.closed && backlog.isCalm());
        }

        private void failed(Outcome outcome, boolean timedOut, long start, long now) {
            int failures = failed.incrementAndGet();
            if (timedOut) {
                silent = false;
                addTimeout(2 * (latency.isKnown() ? size() - succeeded : failures) > size(), now);
            }
            lastFailure = outcome;

            int inARow = failuresInARow.incrementAndGet();
            // A quota that is renewed every second asks for the least wait that HTTP can, and that is too long.
            boolean soonRenewed = outcome.retryAfter().toSeconds() == 1 && now - succeededAt < 1_000_000_000;
            // Successes may still be on their way, unless a whole batch has failed, or next to nothing is in flight.
            boolean noneLeft = (failures >= BATCH && failures == size())
                    || (start >= succeededAt && inARow >= 10 * backlog.running());
            if (inARow >= failuresForOutage() && noneLeft && !soonRenewed) {
                allFail = true;
            }
        }
    }
}
