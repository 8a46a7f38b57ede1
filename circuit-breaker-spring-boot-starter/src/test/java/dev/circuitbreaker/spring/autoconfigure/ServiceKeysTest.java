package dev.circuitbreaker.spring.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;

import dev.circuitbreaker.spring.testing.Contexts;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.ApplicationContext;
import org.springframework.core.env.SystemEnvironmentPropertySource;

/** Keys that set nothing, beside a service that must still be bound. */
class ServiceKeysTest extends Contexts {
    private static final String OTHER = "circuit-breaker.services.other.failure-threshold=2";

    @ParameterizedTest
    @ValueSource(strings = {"circuit-breaker=", "circuit-breaker.services=", "circuit-breaker.services.a="})
    void anEmptyHeadingIsNoMistake(String heading) {
        runner.withPropertyValues(heading, OTHER).run(this::hasTheOtherService);
    }

    @ParameterizedTest
    @CsvSource({
        "CIRCUIT_BREAKER, true",
        "CIRCUITBREAKER_SERVICES_A_TIMEOUT, 3",
        "CIRCUITBREAKER_SERVICES_PAY_GW_OPENTIMEOUT, 3",
        "CIRCUITBREAKER_SERVICES_A_OPENTIMEOUT, ''"
    })
    void aVariableThatSetsNothingDoesNotStopStartUp(String variable, String value) {
        runner.withPropertyValues(OTHER)
                .withInitializer(context -> context.getEnvironment()
                        .getPropertySources()
                        .addFirst(
                                new SystemEnvironmentPropertySource("test-systemEnvironment", Map.of(variable, value))))
                .run(this::hasTheOtherService);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "circuit-breaker=",
                "circuit-breaker=true",
                "circuit-breaker.services=",
                "circuit-breaker.defaults="
            })
    void norDoesAHeadingAlone(String heading) {
        runner.withPropertyValues(heading).run(context -> assertThat(context).hasNotFailed());
    }

    @Test
    void aValueOnThePrefixHidesNoMistake() {
        assertStops(runner.withPropertyValues("circuit-breaker=true", "circuit-breaker.strikt=1"), "not a known key");
    }

    @Test
    void norDoesAnUnknownSystemProperty() {
        runner.withPropertyValues(OTHER)
                .withSystemProperties("circuit-breaker.services.a.bogus=1")
                .run(this::hasTheOtherService);
    }

    @ParameterizedTest
    @CsvSource({
        "services.a.failure-treshold, failure-threshold",
        "strikt, strict",
        "fleet.start-wiat, start-wait",
        "httpClients.enable, enabled"
    })
    void aMisspeltKeyIsAnsweredWithTheOneThatBelongsThere(String key, String meant) {
        assertStops(runner.withPropertyValues("circuit-breaker." + key + "=1"), "Did you mean '" + meant + "'?");
    }

    private void hasTheOtherService(ApplicationContext context) {
        assertThat(breaker(context, "other").getConfig().failureThreshold()).isEqualTo(2);
    }
}
