package dev.circuitbreaker.core;

import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** Opens on an unbroken run of failures. */
record FailuresInARow(int threshold, AtomicInteger run) implements TripRule {

    @Override
    public @Nullable String onSuccess() {
        // Reading first keeps healthy threads from fighting over one cache line.
        if (run.get() != 0) {
            run.set(0);
        }
        return null;
    }

    @Override
    public @Nullable String onFailure() {
        int failures = run.incrementAndGet();
        return failures >= threshold ? Text.count(threshold, "failure", "failures") + " in a row" : null;
    }

    @Override
    public boolean isAtRest() {
        return run.get() == 0;
    }
}
