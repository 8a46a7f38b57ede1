package dev.circuitbreaker.spring.actuate;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerRegistry;
import dev.circuitbreaker.core.CircuitBreakerSnapshot;
import dev.circuitbreaker.core.engine.Gate;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/**
 * The last five minutes of each breaker's calls, so that the dashboard has a chart as soon as it opens. A daemon thread
 * reads the totals, so a call pays nothing. Steps are kept for at most a thousand breakers, of those with calls in that time.
 */
final class RecentCalls {
    private static final int STEP_SECONDS = 5;
    private static final int STEPS = 60;
    private static final int MAX_BREAKERS = 1000;
    private static final List<Counts> IDLE = Collections.nCopies(STEPS, Counts.NONE);

    private final CircuitBreakerRegistry registry;
    private final Map<String, Counts> totals = new HashMap<>();
    private final Map<String, List<Counts>> steps = new ConcurrentHashMap<>();
    private final ScheduledExecutorService timer;

    private record Counts(long success, long failure, long rejected) {
        static final Counts NONE = new Counts(0, 0, 0);

        /** Totals fall only when a test renews a breaker. */
        Counts since(Counts before) {
            return new Counts(
                    Math.max(0, success - before.success),
                    Math.max(0, failure - before.failure),
                    Math.max(0, rejected - before.rejected));
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // Reading a breaker does not throw.
    RecentCalls(CircuitBreakerRegistry registry) {
        this.registry = registry;
        CustomizableThreadFactory threads = new CustomizableThreadFactory("circuit-breaker-chart-");
        threads.setDaemon(true);
        timer = Executors.newSingleThreadScheduledExecutor(threads);
        timer.scheduleWithFixedDelay(this::endStep, STEP_SECONDS, STEP_SECONDS, TimeUnit.SECONDS);
    }

    synchronized void endStep() {
        for (CircuitBreaker breaker : registry.getAll()) {
            CircuitBreakerSnapshot seen = Gate.of(breaker).snapshot();
            Counts now = new Counts(seen.successes(), seen.failures(), seen.rejected());
            Counts before = totals.put(breaker.getName(), now);
            add(breaker.getName(), now.since(before == null ? Counts.NONE : before));
        }
    }

    private void add(String name, Counts step) {
        List<Counts> kept = Stream.concat(
                        steps.getOrDefault(name, IDLE).stream().skip(1), Stream.of(step))
                .toList();
        if (kept.equals(IDLE)) {
            steps.remove(name);
        } else if (steps.size() < MAX_BREAKERS || steps.containsKey(name)) {
            steps.put(name, kept);
        }
    }

    BreakerView.@Nullable Recent of(String name) {
        List<Counts> kept = steps.get(name);
        return kept == null
                ? null
                : new BreakerView.Recent(
                        STEP_SECONDS,
                        kept.stream().map(Counts::success).toList(),
                        kept.stream().map(Counts::failure).toList(),
                        kept.stream().map(Counts::rejected).toList());
    }

    void stop() {
        timer.shutdownNow();
    }
}
