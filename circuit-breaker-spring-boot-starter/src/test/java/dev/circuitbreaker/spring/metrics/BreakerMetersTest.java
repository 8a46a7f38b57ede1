package dev.circuitbreaker.spring.metrics;

import static org.assertj.core.api.Assertions.assertThat;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.CircuitBreakerFactory;
import dev.circuitbreaker.core.CircuitBreakerRegistry;
import dev.circuitbreaker.core.Permit;
import io.micrometer.core.instrument.Measurement;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class BreakerMetersTest {
    private final CircuitBreakerRegistry breakers =
            new CircuitBreakerRegistry(CircuitBreakerFactory.builder().build());
    private final MeterRegistry meters = new SimpleMeterRegistry();

    private double read(String meter, String... tags) {
        return meters.get("circuit.breaker." + meter)
                .tag("name", "late")
                .tags(tags)
                .meter()
                .measure()
                .iterator()
                .next()
                .getValue();
    }

    @Test
    void theGaugesOfALimitComeAndGoWithTheSettings() {
        new BreakerMeters(breakers).bindTo(meters);
        CircuitBreaker breaker = breakers.get("late");
        assertThat(scrape()).doesNotContain("circuit.breaker.limit", "circuit.breaker.running");

        breaker.reconfigure(CircuitBreakerConfig.builder().maxConcurrentCalls(3).build());
        Permit running = breaker.acquire();
        scrape();
        assertThat(List.of(read("limit"), read("running"))).containsExactly(3.0, 1.0);
        running.success();
        assertThat(read("running")).isZero();

        breaker.reconfigure(CircuitBreakerConfig.adaptive());
        scrape();
        assertThat(List.of(read("limit"), read("running"))).containsOnly(Double.NaN);

        breaker.reconfigure(CircuitBreakerConfig.defaults());
        assertThat(scrape()).doesNotContain("circuit.breaker.limit", "circuit.breaker.running");
    }

    @Test
    void aWindowHasAFailureRate() {
        CircuitBreaker breaker = breakers.get("late");
        breaker.reconfigure(CircuitBreakerConfig.builder()
                .failureRateThreshold(90)
                .minimumCalls(2)
                .build());
        new BreakerMeters(breakers).bindTo(meters);
        breaker.acquire().success();
        assertThat(read("failure.rate")).isNaN();
        breaker.acquire().failure(new IOException());
        assertThat(read("failure.rate")).isEqualTo(50);
    }

    /** Reads every meter, and returns the names of those that are there afterwards. */
    private List<String> scrape() {
        meters.getMeters().forEach(meter -> meter.measure().forEach(Measurement::getValue));
        return meters.getMeters().stream().map(meter -> meter.getId().getName()).toList();
    }

    @Test
    void aBreakerMadeLaterHasEveryMeter() {
        new BreakerMeters(breakers).bindTo(meters);
        CircuitBreaker breaker = breakers.get("late");
        IntStream.range(0, 4).forEach(i -> breaker.tryAcquire().success());
        IntStream.range(0, 3).forEach(i -> breaker.tryAcquire().failure(new IOException()));
        IntStream.range(0, 2).forEach(i -> breaker.tryAcquire().ignore());
        breaker.forceOpen();
        breaker.run(() -> {}, () -> {});

        assertThat(Stream.of("success", "failure", "ignored", "rejected").map(it -> read("calls", "outcome", it)))
                .containsExactly(4.0, 3.0, 2.0, 1.0);
        assertThat(Stream.of("closed", "open", "half_open").map(it -> read("state", "state", it)))
                .containsExactly(0.0, 1.0, 0.0);
        assertThat(List.of(read("forced"), read("fallbacks"), read("transitions", "to", "open")))
                .containsOnly(1.0);
    }
}
