package dev.circuitbreaker.spring.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerFactory;
import dev.circuitbreaker.core.CircuitBreakerListener;
import dev.circuitbreaker.core.CircuitBreakerRegistry;
import dev.circuitbreaker.core.Ticker;
import dev.circuitbreaker.spring.CircuitBreakerConfigCustomizer;
import dev.circuitbreaker.spring.CircuitProtected;
import dev.circuitbreaker.spring.testing.Contexts;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.autoconfigure.condition.ConditionEvaluationReport;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.cloud.context.environment.EnvironmentChangeEvent;
import org.springframework.context.annotation.Bean;
import org.springframework.core.annotation.Order;
import org.springframework.core.env.Environment;

/** Warnings, listeners, refreshes and the condition report. */
@ExtendWith(OutputCaptureExtension.class)
class WiringTest extends Contexts {
    static class Payments {
        @CircuitProtected("payment")
        public void pay() {}
    }

    @ParameterizedTest
    @CsvSource({
        "circuit-breaker.services.payment.window-calls=5, window-calls has no effect",
        "circuit-breaker.defaults.window-calls=5, defaults.window-calls has no effect",
        "circuit-breaker.services.payment.hosts=pay.example.com, hosts has no effect",
        "circuit-breaker.services.payment.record-exceptions=java.lang.OutOfMemoryError, every java.lang.Error is ignored",
        "circuit-breaker.services.paymnet.failure-threshold=2, Did you mean 'payment'",
        "spring.circuit-breaker.defaults.failure-threshold=2, No circuit breaker reads",
        "resilience4j.timelimiter.configs.default.timeout-duration=2s, keys under resilience4j are ignored",
        "RESILIENCE4J_RETRY_INSTANCES_PAYMENT_MAXATTEMPTS=2, keys under resilience4j are ignored"
    })
    void aWarningStopsStartUpOnlyWhenStrict(String mistake, String words, CapturedOutput output) {
        var mistaken = runner.withBean(Payments.class).withPropertyValues(mistake);
        mistaken.run(context -> assertThat(context).hasNotFailed());
        assertThat(output.getAll()).containsOnlyOnce(words);
        assertStops(mistaken.withPropertyValues("circuit-breaker.strict=true"), words, "circuit-breaker.strict");
    }

    @Test
    void strictLetsACleanApplicationStart() {
        runner.withBean(Payments.class)
                .withPropertyValues(
                        "circuit-breaker.strict=true",
                        "circuit-breaker.defaults.window-calls=50",
                        "circuit-breaker.defaults.open-timeout=300",
                        "circuit-breaker.services.payment.failure-rate-threshold=50")
                .run(context -> assertThat(context).hasNotFailed());
    }

    @Test
    void settingsThatReachNoBreakerAreWarnedOf() {
        var strict = runner.withBean(Payments.class).withPropertyValues("circuit-breaker.strict=true");
        var ownFactory = strict.withUserConfiguration(OwnFactory.class);
        String setting = "circuit-breaker.defaults.preset=lenient";
        ownFactory.run(context -> assertThat(context).hasNotFailed());
        assertStops(ownFactory.withPropertyValues(setting), "have no effect", "CircuitBreakerConfigCustomizer");

        assertStops(
                strict.withPropertyValues(setting)
                        .withBean(
                                CircuitBreakerRegistry.class,
                                () -> new CircuitBreakerRegistry(
                                        CircuitBreakerFactory.builder().build())),
                "have no effect");
        assertStops(
                strict.withSystemProperties("circuit-breaker.defaults.failure-treshold=2"),
                "Did you mean 'failure-threshold'");
        assertStops(runner.withPropertyValues("circuit-breaker.defaults.max-keys="), "has no value");
    }

    static class OwnFactory {
        @Bean
        CircuitBreakerFactory factory(Ticker ticker) {
            return CircuitBreakerFactory.builder().ticker(ticker).build();
        }
    }

    static class Listeners {
        final List<String> heard = new ArrayList<>();

        @Bean
        @Order(3)
        CircuitBreakerListener last(CircuitBreakerRegistry needed) {
            return change -> heard.add("last");
        }

        @Bean
        @Order(2)
        CircuitBreakerListener broken() {
            return change -> {
                throw new IllegalStateException();
            };
        }

        @Bean
        @Order(1)
        CircuitBreakerListener first() {
            return change -> heard.add("first");
        }
    }

    @Test
    void listenerBeansFollowTheirOrder() {
        runner.withUserConfiguration(Listeners.class).run(context -> {
            registry(context).get("shop").forceOpen();
            assertThat(context.getBean(Listeners.class).heard).containsExactly("first", "last");
        });
    }

    @Test
    void theConditionReportSaysWhyAFeatureIsOff() {
        runner.run(context -> assertThat(
                        ConditionEvaluationReport.get(context.getBeanFactory())
                                .getConditionAndOutcomesBySource()
                                .values()
                                .stream()
                                .flatMap(outcomes -> outcomes.stream())
                                .map(outcome -> outcome.getOutcome().getMessage()))
                .contains("circuit-breaker.http-clients.enabled is not set", "circuit-breaker.fleet.name is not set"));
    }

    static class Customizing {
        @Bean
        CircuitBreakerConfigCustomizer fromEnvironment(Environment environment) {
            return (name, builder) -> builder.maxKeys(environment.getProperty("tenants", Integer.class, 10));
        }
    }

    @Test
    void aRefreshAppliesASettingThatIsNotInUseAndWhatACustomizerSets() {
        runner.withUserConfiguration(Customizing.class).run(context -> {
            CircuitBreaker breaker = registry(context).get("shop");
            Consumer<String> refresh = property -> {
                TestPropertyValues.of(property).applyTo(context);
                context.publishEvent(new EnvironmentChangeEvent(context, Set.of()));
            };
            refresh.accept("circuit-breaker.defaults.window-calls=7");
            assertThat(breaker.getConfig().windowCalls()).isEqualTo(7);
            refresh.accept("tenants=20");
            assertThat(breaker.getConfig().maxKeys()).isEqualTo(20);
        });
    }
}
