package dev.circuitbreaker.simulation;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.Permit;
import io.github.resilience4j.circuitbreaker.CircuitBreakerConfig.Builder;
import io.github.resilience4j.circuitbreaker.internal.CircuitBreakerStateMachine;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** A breaker with its settings. */
record Contender(String name, Function<VirtualClock, Gate> make) {
    static final Contender NONE = new Contender("No breaker", clock -> () -> failed -> {});
    static final Contender ADAPTIVE = ours("adaptive", CircuitBreakerConfig.adaptive());
    static final Contender THEIR_DEFAULTS = theirs("Resilience4j, defaults", UnaryOperator.identity());

    interface Gate {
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
            return () -> {
                Permit permit = breaker.tryAcquire();
                return permit == null
                        ? null
                        : failed -> {
                            if (failed) {
                                permit.failure(failure);
                            } else {
                                permit.success();
                            }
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
