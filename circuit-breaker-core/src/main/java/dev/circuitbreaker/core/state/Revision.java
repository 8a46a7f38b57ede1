package dev.circuitbreaker.core.state;

import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.util.Clock;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A name's settings and its latest command. Each breaker of the name checks whether the revision that it follows has been
 * replaced when it is next used, so one write reaches every key at once. A key that sleeps through two revisions skips the
 * first, so a call that became slow between them is judged by the settings before both.
 */
final class Revision {
    final CircuitBreakerConfig config;
    final @Nullable Predicate<Object> recordResult;
    /** Whether a call that returns can be anything but a success. */
    final boolean judgesResults;

    final @Nullable ActiveHold hold;
    /** {@code max-concurrent-calls}, or zero. */
    final int maxCalls;
    /** {@code call-timeout}, or zero. */
    final long timeoutNanos;
    /** {@code max-wait}, or zero. */
    final long maxWaitNanos;

    /** Whether calls in flight are counted. Under the other settings, that would double the cost of a call. */
    final boolean countsInFlight;

    /** Keys with stamps this near the latest are not stamped again, which keeps hot keys from writing to shared memory. */
    final int youngKeys;

    final long madeAt;
    /** Rises when settings make a rule's counts void, so that a key that missed some revisions can still tell. */
    final int countsVersion;
    /** Raised just before the next revision is published, so that nobody can have seen that while this is false. */
    volatile boolean replaced;

    Revision(
            CircuitBreakerConfig config,
            @Nullable ActiveHold hold,
            long madeAt,
            int countsVersion,
            boolean hasClassifier) {
        this.config = config;
        this.recordResult = config.recordResult().orElse(null);
        this.judgesResults = hasClassifier || recordResult != null;
        this.maxCalls = config.maxConcurrentCalls().orElse(0);
        this.timeoutNanos = config.callTimeout().map(Clock::nanos).orElse(0L);
        this.maxWaitNanos = config.maxWait().map(Clock::nanos).orElse(0L);

        this.countsInFlight = maxCalls != 0
                || timeoutNanos != 0
                || config.isAdaptive()
                || config.slowCallThreshold().isPresent();
        this.youngKeys = config.maxKeys() / 16;
        this.hold = hold;
        this.madeAt = madeAt;
        this.countsVersion = countsVersion;
    }
}
