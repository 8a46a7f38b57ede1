package dev.circuitbreaker.core.engine;

import dev.circuitbreaker.core.CallTimeoutException;
import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.CircuitBreakerException;
import dev.circuitbreaker.core.Outcome;
import dev.circuitbreaker.core.util.Causes;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** How the calls of one try of background work have ended, to tell whether what the work then throws is a dependency's doing. */
final class Troubles {
    private static final int KEPT = 16;

    /**
     * A failure or, where the outcome is none, a refusal.
     *
     * @param gate null if the call was made on another thread, or through no breaker
     */
    record Trouble(@Nullable Gate gate, @Nullable Throwable thrown, Outcome outcome) {
        /** Returns whether the service has answered, so that the item itself may be at fault. */
        boolean isError() {
            return outcome.isFailure() && !outcome.isUnavailable();
        }
    }

    /** The calls that did not simply succeed, newest first. They may end on any thread. */
    private final Deque<Trouble> ends = new ArrayDeque<>(0);

    /** The latest value that a call's settings or classifier called a failure. */
    volatile @Nullable Object badValue;

    synchronized void add(Trouble end) {
        ends.addFirst(end);
        if (ends.size() > KEPT) {
            ends.removeLast();
        }
    }

    private synchronized List<Trouble> copy() {
        return ends.isEmpty() ? List.of() : List.copyOf(ends);
    }

    synchronized void clear() {
        ends.clear();
        badValue = null;
    }

    /** Returns the trouble behind an exception, or null if that is the work's own. */
    @Nullable
    Trouble behind(Throwable thrown) {
        List<Trouble> all = copy();
        if (thrown instanceof Error) {
            return null;
        }
        List<Trouble> causes = all.stream()
                .filter(end -> Causes.any(thrown, cause -> cause == end.thrown))
                .toList();
        if (Classification.isRefusal(thrown)) {
            // The oldest is the breaker that refused, and the others are those around it.
            return new Trouble(causes.isEmpty() ? null : causes.get(causes.size() - 1).gate, thrown, Outcome.IGNORED);
        }
        for (Trouble end : causes.isEmpty() ? all : causes) {
            Throwable own = end.thrown;
            if (own != null
                    && (end.outcome.isFailure() || own instanceof CircuitBreakerException)
                    && (!causes.isEmpty() || Host.current.replaces(thrown, own))) {
                return new Trouble(end.gate, thrown, end.outcome);
            }
        }
        // A client makes its own exception of a failed response, after the call has ended.
        Outcome told = Causes.any(thrown, CallTimeoutException.class::isInstance)
                ? Outcome.UNAVAILABLE
                : Host.current.ofClientException(thrown);
        Trouble failed = latestFailure(all);
        boolean excused = !causes.isEmpty() || (failed == null && !all.isEmpty());
        return told.isFailure() && !excused ? new Trouble(failed == null ? null : failed.gate, thrown, told) : null;
    }

    /** Returns the trouble that the work has returned and not thrown, such as a failed response, or null. */
    @Nullable
    Trouble behindResult(@Nullable Object result) {
        Trouble failed = latestFailure(copy());
        if (failed == null || failed.gate == null || failed.thrown != null || result == null) {
            return null;
        }
        // The service's own test of results is for its own values, and the work may return any other.
        CircuitBreakerConfig config =
                result == badValue ? failed.gate.service.config() : CircuitBreakerConfig.defaults();
        Outcome outcome = failed.gate
                .service
                .classification
                .judge(new Ending.Returned(result), config, Call.Style.BLOCKING)
                .outcome();
        return outcome.isFailure() ? new Trouble(failed.gate, null, outcome) : null;
    }

    private static @Nullable Trouble latestFailure(List<Trouble> all) {
        return all.stream().filter(end -> end.outcome.isFailure()).findFirst().orElse(null);
    }
}
