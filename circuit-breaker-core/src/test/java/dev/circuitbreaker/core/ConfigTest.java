package dev.circuitbreaker.core;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.circuitbreaker.core.testing.Fixture;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.Test;

class ConfigTest extends Fixture {
    private static List<Object> numbers(CircuitBreakerConfig config) {
        return List.of(
                config.failureThreshold(),
                config.successThreshold(),
                config.openTimeout().toSeconds(),
                config.halfOpenMaxAttempts());
    }

    @Test
    void presets() {
        assertThat(numbers(CircuitBreakerConfig.defaults())).containsExactly(5, 3, 30L, 3);
        assertThat(numbers(CircuitBreakerConfig.aggressive())).containsExactly(3, 5, 60L, 3);
        assertThat(numbers(CircuitBreakerConfig.lenient())).containsExactly(10, 2, 15L, 3);
    }

    @Test
    void isImmutableAndCopiesWhole() {
        List<Class<? extends Throwable>> types = new ArrayList<>(List.of(IOException.class));
        var builder = config().ignoreExceptions(types)
                .recordExceptions(TimeoutException.class)
                .openTimeout(Duration.ofMillis(1500));
        CircuitBreakerConfig config = builder.build();
        types.clear();
        assertThat(builder.failureThreshold(9).build()).isNotEqualTo(config);
        assertThat(config.toBuilder().build()).isEqualTo(config).hasSameHashCodeAs(config);
        assertThat(config.toMap())
                .containsEntry("failure-threshold", 5)
                .containsEntry("open-timeout", "1500ms")
                .containsEntry("ignore-exceptions", List.of("java.io.IOException"));
    }

    @Test
    void aBadSettingNamesItselfItsRangeAndItsValue() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> config().failureThreshold(0))
                .withMessage("failure-threshold must be at least 1, but was 0");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> config().successThreshold(-2))
                .withMessage("success-threshold must be at least 1, but was -2");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> config().halfOpenMaxAttempts(0))
                .withMessageStartingWith("half-open-max-attempts");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> config().openTimeout(Duration.ZERO))
                .withMessage("open-timeout must be positive, but was 0s");
    }

    @Test
    void namesFitInAUrlSegment() {
        for (String bad : List.of("", "a/b", "a\\b", "a;b", "a\nb", "x".repeat(201))) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> CircuitBreaker.of(bad, CircuitBreakerConfig.defaults()))
                    .withMessageStartingWith("name must be")
                    .withMessageNotContaining("\n");
        }
        for (String good : List.of("x", "api.example.com:443", "café", "x".repeat(200))) {
            assertThat(CircuitBreaker.of(good, CircuitBreakerConfig.defaults()).getName())
                    .isEqualTo(good);
        }
    }

    @Test
    void showsEverySettingThatIsOn() {
        CircuitBreakerConfig config = CircuitBreakerConfig.builder()
                .failureRateThreshold(50)
                .windowCalls(100_000)
                .slowCallThreshold(Duration.ofSeconds(2))
                .maxOpenTimeout(Duration.ofSeconds(45))
                .build();
        assertThat(config.toMap()).containsEntry("slow-call-threshold", "2s").containsEntry("max-open-timeout", "45s");
        assertThat(config.toString()).contains("window-calls=100000");
    }

    @Test
    void settingsThatDifferOnlyInTheirCallLimitAreNotEqual() {
        CircuitBreakerConfig limited =
                CircuitBreakerConfig.builder().maxConcurrentCalls(7).build();
        assertThat(limited.toMap()).containsEntry("max-concurrent-calls", 7);
        assertThat(limited)
                .isNotEqualTo(limited.toBuilder().maxConcurrentCalls(8).build());
    }
}
