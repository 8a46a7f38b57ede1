package dev.circuitbreaker.core;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class AllocationTest {
    private static final int CALLS = 20_000;
    private static final CircuitBreaker.Call<String, RuntimeException> OK = () -> "ok";
    private static final CircuitBreaker.Fallback<String, RuntimeException> SPARE = cause -> "spare";

    private final ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();

    static Stream<CircuitBreakerConfig> rules() {
        return Stream.of(
                        CircuitBreakerConfig.builder(),
                        CircuitBreakerConfig.builder().failureRateThreshold(50),
                        CircuitBreakerConfig.builder().failureRateThreshold(50).windowDuration(Duration.ofSeconds(10)),
                        CircuitBreakerConfig.builder().slowCallThreshold(Duration.ofSeconds(5)),
                        CircuitBreakerConfig.builder().maxConcurrentCalls(25),
                        CircuitBreakerConfig.builder().adaptive(),
                        CircuitBreakerConfig.builder().adaptive().callTimeout(Duration.ofSeconds(5)))
                .map(CircuitBreakerConfig.Builder::build);
    }

    /** The smallest object has 16 bytes, so under a byte a call leaves room only for what happens once. */
    @ParameterizedTest
    @MethodSource("rules")
    void aHealthyCallAllocatesNothing(CircuitBreakerConfig config) {
        long[] now = {0};
        var registry = new CircuitBreakerRegistry(CircuitBreakerFactory.builder()
                .defaults(config)
                .ticker(() -> now[0] += 1000)
                .classifier(new OutcomeClassifier() {})
                .build());
        call(registry);
        long before = threads.getCurrentThreadAllocatedBytes();
        call(registry);
        assertThat(threads.getCurrentThreadAllocatedBytes() - before).isLessThan(CALLS);
        assertThat(registry.get("shop").snapshot().successes()).isEqualTo(4L * CALLS);
    }

    private static void call(CircuitBreakerRegistry registry) {
        for (int i = 0; i < CALLS; i++) {
            registry.get("shop").execute(OK);
            registry.get("shop", "tenant").execute(OK, SPARE);
        }
    }
}
