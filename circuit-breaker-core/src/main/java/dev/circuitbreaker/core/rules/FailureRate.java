package dev.circuitbreaker.core.rules;

import dev.circuitbreaker.core.util.Text;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Opens when a share of a window has failed. A success can bring that about, as old calls leave a window of time. */
final class FailureRate implements TripRule {
    private final double threshold;
    private final int minimumCalls;
    final Window window;
    /** Failures are waiting for enough calls to be judged, so even a success may open the breaker. */
    private volatile boolean undecided;

    FailureRate(double threshold, int minimumCalls, Window window) {
        this.threshold = threshold;
        this.minimumCalls = minimumCalls;
        this.window = window;
        this.undecided = hasFailures();
    }

    @Override
    public @Nullable Verdict onSuccess(long now) {
        boolean worthJudging = window.addSuccess(now) || (undecided && window.calls() >= minimumCalls);
        return worthJudging ? judge(false, now) : null;
    }

    @Override
    public @Nullable Verdict onFailure(long now) {
        return judge(true, now);
    }

    @Override
    public boolean hasFailures() {
        return window.counts().failures() > 0;
    }

    @Override
    public boolean isAtRest() {
        return window.isAtRest();
    }

    @Override
    public Optional<Window.Counts> counts() {
        return Optional.of(window.counts());
    }

    private synchronized @Nullable Verdict judge(boolean failed, long now) {
        // Raised first, so that a success that races with this judgement comes back for its own.
        undecided = true;
        Window.Counts counts = failed ? window.addFailure(now) : window.counts();
        boolean enough = counts.calls() >= minimumCalls;
        undecided = !enough && counts.failures() > 0;
        return enough && counts.failureRate() >= threshold
                ? Verdict.open(counts.failures() + " of the last " + Text.count(counts.calls(), "call", "calls")
                        + " failed (" + Math.round(counts.failureRate()) + "%)")
                : null;
    }
}
