package dev.circuitbreaker.simulation;

import com.netflix.concurrency.limits.Limit;
import com.netflix.concurrency.limits.Limiter;
import com.netflix.concurrency.limits.limit.AIMDLimit;
import com.netflix.concurrency.limits.limit.Gradient2Limit;
import com.netflix.concurrency.limits.limit.VegasLimit;
import com.netflix.concurrency.limits.limiter.SimpleLimiter;
import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.CircuitBreakerFactory;
import dev.circuitbreaker.core.Outcome;
import dev.circuitbreaker.core.OutcomeClassifier;
import dev.circuitbreaker.core.Permit;
import dev.circuitbreaker.core.Ticker;
import dev.circuitbreaker.simulation.Service.Reply;
import io.github.resilience4j.bulkhead.Bulkhead;
import io.github.resilience4j.bulkhead.BulkheadConfig;
import io.github.resilience4j.circuitbreaker.CircuitBreakerConfig.Builder;
import io.github.resilience4j.circuitbreaker.internal.CircuitBreakerStateMachine;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** A breaker or limiter with its settings. Each instance of an application gets a guard from it. */
@SuppressWarnings("StaticAssignmentOfThrowable") // They are never thrown, and a stack trace for each call is slow.
record Contender(String name, Guard.Maker guards) {
    static final Contender NONE = new Contender("No breaker", (sim, callTimeout) -> () -> reply -> {});
    static final Contender ADAPTIVE = ours("adaptive", CircuitBreakerConfig.adaptive());
    static final Contender RESILIENCE4J = resilience4j("Resilience4j, defaults", UnaryOperator.identity());

    static final Map<String, Contender> BY_OPTION = Map.of(
            "adaptive", ADAPTIVE,
            "default", ours("default", CircuitBreakerConfig.defaults()),
            "none", NONE,
            "resilience4j", RESILIENCE4J,
            "bulkhead", resilience4jWithBulkhead(25),
            "aimd",
                    netflix(
                            "Netflix AIMD, limits of 1 to 10,000",
                            () -> AIMDLimit.newBuilder()
                                    .minLimit(1)
                                    .maxLimit(10_000)
                                    .build()),
            "gradient2", netflix("Netflix Gradient2", Gradient2Limit::newDefault),
            "vegas", netflix("Netflix Vegas", VegasLimit::newDefault));

    private static final Exception ERROR = new IOException();
    private static final Exception TIMEOUT = new SocketTimeoutException();
    private static final OutcomeClassifier RETRY_AFTER = new OutcomeClassifier() {
        @Override
        public Outcome ofResult(Object result) {
            Reply reply = (Reply) result;
            return reply.ok() ? Outcome.SUCCESS : Outcome.failure(duration(reply.retryAfter()));
        }
    };

    /** One fixed cap on the calls in flight of all instances together. It serves one run. */
    static Contender sharedCap(int cap) {
        int[] running = {0};
        return new Contender("A cap of " + cap, (sim, callTimeout) -> () -> {
            if (running[0] >= cap) {
                return null;
            }
            running[0]++;
            return reply -> running[0]--;
        });
    }

    static CircuitBreakerFactory factory(CircuitBreakerConfig config, double callTimeout, Ticker ticker) {
        return CircuitBreakerFactory.builder()
                .defaults(
                        callTimeout > 0
                                ? config.toBuilder()
                                        .callTimeout(duration(callTimeout))
                                        .build()
                                : config)
                .ticker(ticker)
                .classifier(RETRY_AFTER)
                .build();
    }

    private static Contender ours(String preset, CircuitBreakerConfig config) {
        return new Contender("Preset `" + preset + "`", (sim, callTimeout) -> {
            CircuitBreaker breaker = factory(config, callTimeout, sim::nanos).create("simulated");
            return new Guard() {
                @Override
                public @Nullable Consumer<Reply> admit() {
                    Permit permit = breaker.tryAcquire();
                    return permit == null ? null : reply -> report(permit, reply);
                }

                @Override
                public int limit() {
                    return breaker.snapshot().limit().orElse(0);
                }
            };
        });
    }

    private static void report(Permit permit, Reply reply) {
        switch (reply.kind()) {
            case OK -> permit.success();
            case CANCELLED -> permit.ignore();
            case TIMEOUT -> permit.failure(TIMEOUT);
            case ERROR, REFUSED -> {
                if (reply.retryAfter() > 0) {
                    permit.returned(reply);
                } else {
                    permit.failure(ERROR);
                }
            }
        }
    }

    private static Duration duration(double seconds) {
        return Duration.ofNanos((long) (seconds * 1e9));
    }

    /** To these limiters, each failure is a drop. */
    private static Contender netflix(String name, Supplier<Limit> limit) {
        return new Contender(name, (sim, callTimeout) -> {
            Limiter<String> limiter = SimpleLimiter.newBuilder()
                    .limit(limit.get())
                    .nanoClock(sim::nanos)
                    .build();
            return () -> {
                Limiter.Listener call = limiter.acquire("").orElse(null);
                if (call == null) {
                    return null;
                }
                return reply -> {
                    switch (reply.kind()) {
                        case OK -> call.onSuccess();
                        case CANCELLED -> call.onIgnore();
                        default -> call.onDropped();
                    }
                };
            };
        });
    }

    @SuppressWarnings("BadImport") // Its full name would clash with ours.
    private static Contender resilience4j(String name, UnaryOperator<Builder> settings) {
        return new Contender(name, (sim, callTimeout) -> {
            InstantSource time = () -> Instant.ofEpochSecond(0, sim.nanos());
            var breaker = new CircuitBreakerStateMachine(
                    "simulated",
                    settings.apply(new Builder())
                            .clock(time.withZone(ZoneOffset.UTC))
                            .build());
            return () -> {
                if (!breaker.tryAcquirePermission()) {
                    return null;
                }
                long start = sim.nanos();
                return reply -> {
                    switch (reply.kind()) {
                        case OK -> breaker.onSuccess(sim.nanos() - start, TimeUnit.NANOSECONDS);
                        case CANCELLED -> breaker.releasePermission();
                        default -> breaker.onError(sim.nanos() - start, TimeUnit.NANOSECONDS, ERROR);
                    }
                };
            };
        });
    }

    /** Resilience4j's default breaker behind its bulkhead, whose refusals the breaker does not count. */
    private static Contender resilience4jWithBulkhead(int calls) {
        return new Contender("Resilience4j, defaults and a bulkhead of " + calls, (sim, callTimeout) -> {
            Guard breaker = RESILIENCE4J.guards.make(sim, callTimeout);
            Bulkhead bulkhead = Bulkhead.of(
                    "simulated",
                    BulkheadConfig.custom().maxConcurrentCalls(calls).build());
            return () -> {
                if (!bulkhead.tryAcquirePermission()) {
                    return null;
                }
                Consumer<Reply> report = breaker.admit();
                if (report == null) {
                    bulkhead.releasePermission();
                    return null;
                }
                return report.andThen(reply -> bulkhead.onComplete());
            };
        });
    }

    /** Resilience4j's 60 settings, all with its default threshold of 50%. */
    static List<Contender> resilience4jGrid() {
        List<Contender> grid = new ArrayList<>();
        for (int window : List.of(5, 10, 20, 50, 100)) {
            for (long waitMillis : List.of(200L, 1000L, 5000L, 30_000L)) {
                for (int probes : List.of(1, 3, 10)) {
                    grid.add(resilience4j(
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
}
