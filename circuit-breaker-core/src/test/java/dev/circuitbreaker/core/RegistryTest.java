package dev.circuitbreaker.core;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.circuitbreaker.core.testing.CapturedLog;
import dev.circuitbreaker.core.testing.Fixture;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class RegistryTest extends Fixture {
    private final CircuitBreakerFactory factory =
            factory(config()).service("b", CircuitBreakerConfig.lenient()).build();
    private final CircuitBreakerRegistry registry = new CircuitBreakerRegistry(factory);

    @Test
    void keepsOneBreakerANameWithItsSettings() {
        assertThat(registry.find("b")).isEmpty();
        assertThat(registry.get("b").getConfig()).isEqualTo(CircuitBreakerConfig.lenient());
        assertThat(registry.get("a").getConfig()).isEqualTo(CircuitBreakerConfig.defaults());
        assertThat(registry.find("b")).containsSame(registry.get("b"));
        assertThat(factory.create("b")).isNotSameAs(registry.get("b"));

        registry.get("b").forceOpen();
        assertThat(registry.getStates())
                .containsExactly(Map.entry("a", CircuitState.CLOSED), Map.entry("b", CircuitState.OPEN));
        registry.resetAll();
        assertThat(registry.getStates().values()).containsOnly(CircuitState.CLOSED);
    }

    @Test
    void aWatcherHearsOfEachBreakerOnceWhateverOthersDo() throws Exception {
        List<String> seen = new CopyOnWriteArrayList<>();
        registry.get("early");
        registry.watch(breaker -> {
            throw new IllegalStateException();
        });
        registry.watch(breaker -> seen.add(breaker.getName()));
        assertThat(together(16, () -> registry.get("late"))).containsOnly(registry.get("late"));
        assertThat(seen).containsExactly("early", "late");
    }

    @Test
    @Tag("slow")
    void namesHaveALimit() {
        IntStream.range(0, CircuitBreakerRegistry.MAX_NAMES).forEach(i -> registry.get("n" + i));
        assertThatThrownBy(() -> registry.get("extra")).hasMessageContaining("at most 100000 names");
        assertThat(registry.get("n0").getName()).isEqualTo("n0");
    }

    @Test
    void aWatcherThatThrowsIsLogged() {
        registry.watch(breaker -> {
            throw new IllegalStateException();
        });
        try (var log = new CapturedLog()) {
            registry.get("a");
            assertThat(log.lines).containsExactly("WARNING A watcher threw on circuit breaker 'a'");
        }
    }
}
