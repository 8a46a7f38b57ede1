package dev.circuitbreaker.core.testing;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerConfig;
import java.time.Duration;

/** One small configuration for each way of deciding, so that a few operations reach every transition. */
public enum Rule {
    IN_A_ROW,
    COUNT_WINDOW,
    TIME_WINDOW,
    SLOW_CALLS,
    ADAPTIVE;

    public CircuitBreakerConfig.Builder limitedTo(int calls) {
        return config().toBuilder().maxConcurrentCalls(calls);
    }

    /** Returns how many failures open a new breaker. The adaptive rule promises no number. */
    public int failuresToOpen() {
        CircuitBreaker breaker = CircuitBreaker.of("trial", config(), new FakeTicker());
        return (int) Fixture.open(breaker).snapshot().failures();
    }

    public CircuitBreakerConfig config() {
        CircuitBreakerConfig.Builder config =
                Fixture.config().successThreshold(2).halfOpenMaxAttempts(1);
        return (switch (this) {
                    case IN_A_ROW -> config.failureThreshold(2);
                    case COUNT_WINDOW ->
                        config.failureRateThreshold(60).windowCalls(3).minimumCalls(2);
                    case TIME_WINDOW ->
                        config.failureRateThreshold(60)
                                .windowDuration(Duration.ofSeconds(45))
                                .minimumCalls(2);
                    case SLOW_CALLS -> config.failureThreshold(2).slowCallThreshold(Duration.ofSeconds(10));
                    case ADAPTIVE -> config.adaptive();
                })
                .build();
    }
}
