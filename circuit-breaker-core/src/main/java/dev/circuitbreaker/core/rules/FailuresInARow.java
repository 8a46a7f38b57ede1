package dev.circuitbreaker.core.rules;

import dev.circuitbreaker.core.util.Text;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** Opens on an unbroken run of failures. */
record FailuresInARow(int threshold, AtomicInteger run) implements TripRule {

    @Override
    public @Nullable Verdict onSuccess(long now) {
        // Reading first keeps healthy threads from fighting over one cache line.
        if (run.get() != 0) {
            run.set(0);
        }
        return null;
    }

    @Override
    public @Nullable Verdict onFailure(long now) {
        return run.incrementAndGet() >= threshold
                ? Verdict.open(Text.count(threshold, "failure", "failures") + " in a row")
                : null;
    }

    @Override
    public boolean hasFailures() {
        return run.get() != 0;
    }

    @Override
    public boolean isAtRest() {
        return run.get() == 0;
    }
}
