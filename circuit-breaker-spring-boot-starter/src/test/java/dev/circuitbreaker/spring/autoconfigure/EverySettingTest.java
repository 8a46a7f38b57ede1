package dev.circuitbreaker.spring.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;

import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.CircuitBreakerFactory;
import dev.circuitbreaker.core.CircuitBreakerRegistry;
import dev.circuitbreaker.spring.CircuitBreakerConfigCustomizer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.beans.factory.support.DefaultListableBeanFactory;
import org.springframework.boot.context.properties.bind.DataObjectPropertyName;
import org.springframework.mock.env.MockEnvironment;

/** Takes its keys from the properties, so that a new setting is tested without being listed. */
class EverySettingTest {
    private static final Map<Class<?>, String> VALUES = Map.of(
            Integer.class, "7",
            Double.class, "12.5",
            Duration.class, "45s",
            List.class, "java.io.IOException",
            CircuitBreakerConfig.Mode.class, "observe");

    static Stream<Setting<?>> settings() {
        return Setting.ALL.stream().filter(Setting::isCores);
    }

    private static String value(Setting<?> setting) {
        return VALUES.get(Stream.of(CircuitBreakerProperties.Settings.class.getRecordComponents())
                .toList()
                .get(Setting.ALL.indexOf(setting))
                .getType());
    }

    private static Object read(Setting<?> setting, CircuitBreakerConfig config) {
        return setting.inForce().apply(config);
    }

    @ParameterizedTest
    @MethodSource("settings")
    void isInheritedShownAndCompared(Setting<?> setting) {
        MockEnvironment environment = new MockEnvironment();
        if (!setting.key().equals("failure-threshold")) {
            environment.setProperty("circuit-breaker.defaults.failure-rate-threshold", "50");
        }
        environment.setProperty("circuit-breaker.services.shop.max-keys", "7");
        CircuitBreakerConfig before = new ServiceConfigs(environment).configFor("other");
        environment.setProperty("circuit-breaker.defaults." + setting.key(), value(setting));
        ServiceConfigs after = new ServiceConfigs(environment);

        assertThat(after.configFor("other")).isNotEqualTo(before);
        assertThat(after.configFor("shop").toMap().get(setting.key()))
                .asString()
                .contains(value(setting));
    }

    @ParameterizedTest
    @MethodSource("settings")
    void isRefreshedEvenWhereTheRuleDoesNotUseIt(Setting<?> setting) {
        for (String preset : List.of("default", "adaptive")) {
            MockEnvironment environment = new MockEnvironment().withProperty("circuit-breaker.defaults.preset", preset);
            LiveConfigs live = new LiveConfigs(
                    environment,
                    new DefaultListableBeanFactory().getBeanProvider(CircuitBreakerConfigCustomizer.class));
            CircuitBreakerRegistry registry = new CircuitBreakerRegistry(
                    CircuitBreakerFactory.builder().defaultsBy(live::configFor).build());
            CircuitBreakerConfig before = registry.get("shop").getConfig();
            live.refresh(registry);
            assertThat(registry.get("shop").getConfig()).isSameAs(before);

            environment.setProperty("circuit-breaker.services.shop." + setting.key(), value(setting));
            live.refresh(registry);
            assertThat(read(setting, registry.get("shop").getConfig()))
                    .as(preset)
                    .isNotEqualTo(read(setting, before));
        }
    }

    @Test
    void everyPropertyIsASetting() {
        assertThat(Setting.ALL.stream().map(Setting::key))
                .containsExactlyElementsOf(Stream.of(CircuitBreakerProperties.Settings.class.getRecordComponents())
                        .map(it -> DataObjectPropertyName.toDashedForm(it.getName()))
                        .toList());
    }
}
