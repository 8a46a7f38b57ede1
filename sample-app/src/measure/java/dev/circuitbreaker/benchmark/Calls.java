package dev.circuitbreaker.benchmark;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.CircuitBreakerFactory;
import dev.circuitbreaker.core.CircuitBreakerRegistry;
import dev.circuitbreaker.spring.autoconfigure.CircuitProtectionAutoConfiguration;
import dev.failsafe.Failsafe;
import dev.failsafe.FailsafeExecutor;
import io.github.resilience4j.bulkhead.Bulkhead;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Supplier;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Threads;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;

/** A successful call through a closed breaker that all threads share. */
@SuppressWarnings("UnnecessaryLambda") // Made once, so that what is allocated is the library's own.
public class Calls extends Measured {
    private final LongAdder adder = new LongAdder();
    private final io.github.resilience4j.circuitbreaker.CircuitBreaker resilience4j =
            io.github.resilience4j.circuitbreaker.CircuitBreaker.ofDefaults("shop");
    private final Bulkhead bulkhead = Bulkhead.ofDefaults("shop");
    private final FailsafeExecutor<Object> failsafe = Failsafe.with(List.of(dev.failsafe.CircuitBreaker.ofDefaults()));
    private final CircuitBreakerRegistry registry =
            new CircuitBreakerRegistry(CircuitBreakerFactory.builder().build());
    private final io.github.resilience4j.circuitbreaker.CircuitBreakerRegistry resilience4jRegistry =
            io.github.resilience4j.circuitbreaker.CircuitBreakerRegistry.ofDefaults();
    private final Map<String, Integer> tenants = new ConcurrentHashMap<>();
    volatile boolean closed = true;
    String value = "ok";
    String tenant = "tenant-7";
    private final CircuitBreaker.Call<String, RuntimeException> call = () -> value;
    private final Supplier<String> supplier = () -> value;
    private final dev.failsafe.function.CheckedSupplier<String> checked = () -> value;

    private final Supplier<String> limited = Bulkhead.decorateSupplier(bulkhead, supplier);

    @Threads(2)
    public static class OnTwoThreads extends Calls {}

    @State(Scope.Benchmark)
    public static class Ours {
        @Param({"default", "starter", "count", "time", "slow", "adaptive", "limited", "timed", "recommended"})
        public String rule;

        CircuitBreaker breaker;

        @Setup
        public void make() {
            if (rule.equals("starter")) {
                // The default rule as Spring applications have it, with the starter's classifiers.
                try (var context = new AnnotationConfigApplicationContext(CircuitProtectionAutoConfiguration.class)) {
                    breaker = context.getBean(CircuitBreakerRegistry.class).get("shop");
                }
                return;
            }
            CircuitBreakerConfig.Builder config = CircuitBreakerConfig.builder();
            switch (rule) {
                case "count" -> config.failureRateThreshold(50);
                case "time" -> config.failureRateThreshold(50).windowDuration(Duration.ofSeconds(10));
                case "slow" -> config.slowCallThreshold(Duration.ofSeconds(5));
                case "limited" -> config.maxConcurrentCalls(25);
                case "timed" -> config.callTimeout(Duration.ofSeconds(2));
                case "adaptive" -> config.adaptive();
                case "recommended" -> config.adaptive().callTimeout(Duration.ofSeconds(5));
                default -> {}
            }
            breaker = CircuitBreaker.of("shop", config.build());
        }
    }

    @Setup
    public void addTenants() {
        for (int i = 0; i < 1000; i++) {
            tenants.put("tenant-" + i, i);
            registry.get("shop", "tenant-" + i);
            resilience4jRegistry.circuitBreaker("tenant-" + i);
        }
    }

    @Benchmark
    public Object floor() {
        if (closed) {
            adder.increment();
        }
        return value;
    }

    @Benchmark
    public Object floorWithClock() {
        return System.nanoTime() == 0 ? null : floor();
    }

    @Benchmark
    public Object floorWithTwoClocks() {
        return System.nanoTime() == 0 ? null : floorWithClock();
    }

    @Benchmark
    public Object floorKeyed() {
        return tenants.get(tenant) == null ? null : floor();
    }

    @Benchmark
    public Object ours(Ours ours) {
        return ours.breaker.execute(call);
    }

    @Benchmark
    public Object oursKeyed() {
        return registry.get("shop", tenant).execute(call);
    }

    @Benchmark
    public Object resilience4j() {
        return resilience4j.executeSupplier(supplier);
    }

    @Benchmark
    public Object resilience4jLimited() {
        return resilience4j.executeSupplier(limited);
    }

    @Benchmark
    public Object resilience4jKeyed() {
        return resilience4jRegistry.circuitBreaker(tenant).executeSupplier(supplier);
    }

    @Benchmark
    public Object failsafe() {
        return failsafe.get(checked);
    }
}
