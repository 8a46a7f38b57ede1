package dev.circuitbreaker.benchmark;

import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.CircuitBreakerFactory;
import dev.circuitbreaker.core.CircuitBreakerRegistry;
import dev.circuitbreaker.spring.metrics.BreakerMeters;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.openjdk.jol.info.GraphLayout;

/** The heap that one more breaker or key takes, with its name, after a few calls. */
public final class Memory {
    private static final int MANY = 5000;

    private Memory() {}

    public static void main(String[] arguments) {
        Map<String, CircuitBreakerConfig> rules = new TreeMap<>(Map.of(
                "default", CircuitBreakerConfig.defaults(),
                "count window",
                        CircuitBreakerConfig.builder().failureRateThreshold(50).build(),
                "adaptive", CircuitBreakerConfig.adaptive()));
        rules.forEach((rule, config) -> {
            CircuitBreakerRegistry registry = new CircuitBreakerRegistry(
                    CircuitBreakerFactory.builder().defaults(config).build());
            print(rule + ", a breaker", registry, name -> registry.get(name).run(() -> {}));
            print(rule + ", a key", registry, key -> registry.get("shop", key).run(() -> {}));
        });
        var metered = new CircuitBreakerRegistry(CircuitBreakerFactory.builder().build());
        var prometheus = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
        new BreakerMeters(metered).bindTo(prometheus);
        print(
                "default, a breaker with Prometheus",
                List.of(metered, prometheus),
                name -> metered.get(name).run(() -> {}));
        var theirs = io.github.resilience4j.circuitbreaker.CircuitBreakerRegistry.ofDefaults();
        print(
                "Resilience4j, a breaker",
                theirs,
                name -> theirs.circuitBreaker(name).executeRunnable(() -> {}));
    }

    private static void print(String what, Object root, Consumer<String> call) {
        call.accept("first");
        long before = GraphLayout.parseInstance(root).totalSize();
        for (int i = 0; i < 3 * MANY; i++) {
            call.accept("tenant-" + i % MANY);
        }
        System.out.println(
                "| " + what + " | " + (GraphLayout.parseInstance(root).totalSize() - before) / MANY + " B |");
    }
}
