package dev.circuitbreaker.benchmark;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.CircuitBreakerException;
import dev.failsafe.CircuitBreakerOpenException;
import dev.failsafe.Failsafe;
import dev.failsafe.FailsafeExecutor;
import io.github.resilience4j.circuitbreaker.CallNotPermittedException;
import java.io.IOException;
import java.util.List;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Setup;

/** A thrown refusal, from a breaker that failures have opened for longer than a fork lasts. */
public class Refusals extends Measured {
    private final CircuitBreaker ours = CircuitBreaker.of("shop", CircuitBreakerConfig.aggressive());
    private final io.github.resilience4j.circuitbreaker.CircuitBreaker resilience4j =
            io.github.resilience4j.circuitbreaker.CircuitBreaker.ofDefaults("shop");
    private final dev.failsafe.CircuitBreaker<Object> failsafeBreaker = dev.failsafe.CircuitBreaker.ofDefaults();
    private final FailsafeExecutor<Object> failsafe = Failsafe.with(List.of(failsafeBreaker));

    static void trip(CircuitBreaker breaker) {
        while (breaker.canExecute()) {
            breaker.tryAcquire().failure(new IOException());
        }
    }

    @SuppressWarnings("DoNotCallSuggester") // It is handed to breakers, which must not call it.
    static Object notRefused() {
        throw new AssertionError("the breaker is not open");
    }

    @Setup
    public void open() {
        trip(ours);
        resilience4j.transitionToOpenState();
        failsafeBreaker.open();
    }

    @Benchmark
    public Object ours() {
        try {
            return ours.execute(Refusals::notRefused);
        } catch (CircuitBreakerException refused) {
            return refused;
        }
    }

    @Benchmark
    public Object resilience4j() {
        try {
            return resilience4j.executeSupplier(Refusals::notRefused);
        } catch (CallNotPermittedException refused) {
            return refused;
        }
    }

    @Benchmark
    public Object failsafe() {
        try {
            return failsafe.get(Refusals::notRefused);
        } catch (CircuitBreakerOpenException refused) {
            return refused;
        }
    }
}
