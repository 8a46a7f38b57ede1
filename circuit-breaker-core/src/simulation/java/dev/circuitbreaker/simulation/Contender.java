package dev.circuitbreaker.simulation;

import com.netflix.concurrency.limits.Limit;
import com.netflix.concurrency.limits.Limiter;
import com.netflix.concurrency.limits.limit.AIMDLimit;
import com.netflix.concurrency.limits.limit.Gradient2Limit;
import com.netflix.concurrency.limits.limit.VegasLimit;
import com.netflix.concurrency.limits.limiter.SimpleLimiter;
import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.Permit;
import io.github.resilience4j.bulkhead.Bulkhead;
import io.github.resilience4j.bulkhead.BulkheadConfig;
import io.github.resilience4j.circuitbreaker.CircuitBreakerConfig.Builder;
import io.github.resilience4j.circuitbreaker.internal.CircuitBreakerStateMachine;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** A breaker with its settings. */
record Contender(String name, Function<VirtualClock, Gate> make) {
    static final Contender NONE = new Contender("No breaker", clock -> () -> failed -> {});
    static final Contender ADAPTIVE = ours("adaptive", CircuitBreakerConfig.adaptive());
    static final Contender THEIR_DEFAULTS = theirs("Resilience4j, defaults", UnaryOperator.identity());

    static final Contender AIMD = netflix(
            "Netflix AIMD, limits of 1 to 10,000",
            () -> AIMDLimit.newBuilder().minLimit(1).maxLimit(10_000).build());
    static final Contender GRADIENT = netflix("Netflix Gradient2", Gradient2Limit::newDefault);
    static final Contender VEGAS = netflix("Netflix Vegas", VegasLimit::newDefault);

    interface Gate {
        /** Returns the limit on calls in flight, where it has one and can tell. */
        default Optional<Integer> limit() {
            return Optional.empty();
        }

        @Nullable
        Report tryCall();
    }

    interface Report {
        void ended(boolean failed);
    }

    static Contender ours(String preset, CircuitBreakerConfig config) {
        return new Contender("Preset `" + preset + "`", clock -> {
            CircuitBreaker breaker = CircuitBreaker.of("simulated", config, clock);
            Exception failure = new IOException();
            return new Gate() {
                @Override
                public @Nullable Report tryCall() {
                    Permit permit = breaker.tryAcquire();
                    return permit == null ? null : report(permit::success, () -> permit.failure(failure));
                }

                @Override
                public Optional<Integer> limit() {
                    return breaker.snapshot().limit();
                }
            };
        });
    }

    private static Report report(Runnable onSuccess, Runnable onFailure) {
        return failed -> (failed ? onFailure : onSuccess).run();
    }

    /** To these limiters, each failure is a drop. */
    private static Contender netflix(String name, Supplier<Limit> limit) {
        return new Contender(name, clock -> {
            Limiter<String> limiter = SimpleLimiter.newBuilder()
                    .limit(limit.get())
                    .nanoClock(clock::nanos)
                    .build();
            return () -> limiter.acquire("")
                    .map(call -> report(call::onSuccess, call::onDropped))
                    .orElse(null);
        });
    }

    /** Resilience4j's default breaker behind its bulkhead, whose refusals the breaker does not count. */
    static Contender theirsWithBulkhead(int calls) {
        return new Contender("Resilience4j, defaults and a bulkhead of " + calls, clock -> {
            Gate breaker = THEIR_DEFAULTS.make.apply(clock);
            Bulkhead bulkhead = Bulkhead.of(
                    "simulated",
                    BulkheadConfig.custom().maxConcurrentCalls(calls).build());
            return () -> {
                if (!bulkhead.tryAcquirePermission()) {
                    return null;
                }
                Report report = breaker.tryCall();
                if (report == null) {
                    bulkhead.releasePermission();
                    return null;
                }
                return failed -> {
                    bulkhead.onComplete();
                    report.ended(failed);
                };
            };
        });
    }

    /** Resilience4j's 60 settings, all with its default threshold of 50%. */
    static List<Contender> theirGrid() {
        List<Contender> grid = new ArrayList<>();
        for (int window : List.of(5, 10, 20, 50, 100)) {
            for (long waitMillis : List.of(200L, 1000L, 5000L, 30_000L)) {
                for (int probes : List.of(1, 3, 10)) {
                    grid.add(theirs(
                            "window " + window + ", wait " + waitMillis / 1000.0 + " s, probes " + probes,
                            config -> config.slidingWindowSize(window)
                                    .minimumNumberOfCalls(window)
                                    .waitDurationInOpenState(Duration.ofMillis(waitMillis))
                                    .permittedNumberOfCallsInHalfOpenState(probes)));
                }
            }
        }
        return grid;
    }

    @SuppressWarnings("BadImport") // Its full name would clash with ours.
    private static Contender theirs(String name, UnaryOperator<Builder> settings) {
        return new Contender(name, clock -> {
            var breaker = new CircuitBreakerStateMachine(
                    "simulated", settings.apply(new Builder()).clock(clock).build());
            Exception failure = new IOException();
            Report report = failed -> {
                if (failed) {
                    breaker.onError(0, TimeUnit.NANOSECONDS, failure);
                } else {
                    breaker.onSuccess(0, TimeUnit.NANOSECONDS);
                }
            };
            return () -> breaker.tryAcquirePermission() ? report : null;
        });
    }
}
