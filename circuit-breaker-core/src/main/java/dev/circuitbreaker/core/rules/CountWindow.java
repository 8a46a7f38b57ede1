package dev.circuitbreaker.core.rules;

import java.util.BitSet;
import java.util.concurrent.atomic.AtomicLong;

/**
 * The last so many calls. Calls take numbers from a counter, and only failures are stored: one bit each, under the
 * lock. So a success takes no lock, and once the window is full of successes it writes nothing either.
 */
final class CountWindow implements Window {
    private final int size;
    private final AtomicLong lastNumber = new AtomicLong();
    /** From this number on, the window is full and holds no failure, so another success changes nothing. */
    private volatile long cleanFrom;

    /** Bit {@code n % size} is set if call {@code n} failed, for the calls up to {@code agedTo}. */
    private final BitSet failed = new BitSet(0);

    private long agedTo;
    private int failures;

    CountWindow(int size) {
        this.size = size;
        this.cleanFrom = size;
    }

    @Override
    public boolean addSuccess(long now) {
        if (!isAtRest()) {
            lastNumber.incrementAndGet();
        }
        return false;
    }

    @Override
    public synchronized Counts addFailure(long now) {
        // No success may be skipped between taking the number and publishing where it leaves the window.
        cleanFrom = Long.MAX_VALUE;
        long number = lastNumber.incrementAndGet();
        cleanFrom = number + size;
        age(number);
        failed.set((int) (number % size));
        return new Counts(Math.min(number, size), ++failures);
    }

    @Override
    public synchronized Counts counts() {
        age(lastNumber.get());
        return new Counts(Math.min(agedTo, size), failures);
    }

    @Override
    public long calls() {
        return Math.min(lastNumber.get(), size);
    }

    @Override
    public boolean isAtRest() {
        return lastNumber.get() >= cleanFrom;
    }

    private void age(long to) {
        for (long number = agedTo + 1; number <= to && failures > 0; number++) {
            int bit = (int) (number % size);
            if (failed.get(bit)) {
                failed.clear(bit);
                failures--;
            }
        }
        agedTo = to;
    }
}
