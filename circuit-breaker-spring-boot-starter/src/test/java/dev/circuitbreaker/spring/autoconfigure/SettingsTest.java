package dev.circuitbreaker.spring.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;

import com.jayway.jsonpath.JsonPath;
import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.spring.CircuitProtected;
import dev.circuitbreaker.spring.testing.Contexts;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.env.YamlPropertySourceLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ApplicationContext;
import org.springframework.core.env.MutablePropertySources;
import org.springframework.core.env.SystemEnvironmentPropertySource;
import org.springframework.core.io.ByteArrayResource;

class SettingsTest extends Contexts {
    private ApplicationContextRunner yaml(String text, String... variables) {
        return runner.withInitializer(context -> {
            MutablePropertySources sources = context.getEnvironment().getPropertySources();
            Map<String, Object> environment = new HashMap<>();
            for (int i = 0; i < variables.length; i += 2) {
                environment.put(variables[i], variables[i + 1]);
            }
            sources.replace("systemEnvironment", new SystemEnvironmentPropertySource("systemEnvironment", environment));
            try {
                new YamlPropertySourceLoader()
                        .load(
                                "application.yml",
                                new ByteArrayResource(
                                        ("circuit-breaker:\n" + text.indent(2)).getBytes(StandardCharsets.UTF_8)))
                        .forEach(sources::addLast);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        });
    }

    private static Map<String, Object> config(ApplicationContext context, String name) {
        return registry(context).get(name).getConfig().toMap();
    }

    @Test
    void ownKeyThenOwnPresetThenDefaultsKeyThenDefaultsPreset() {
        yaml("""
                defaults: {preset: lenient, open-timeout: 20, ignore-exceptions: [java.io.IOException]}
                services:
                  a: {preset: Aggressive, failureThreshold: 4}
                  b: {ignore-exceptions: [java.lang.ArithmeticException]}
                  c: {ignore-exceptions: []}
                  d:
                """).run(context -> {
            assertThat(registry(context).getStates()).containsOnlyKeys("a", "b", "c", "d");
            assertThat(config(context, "a"))
                    .containsEntry("failure-threshold", 4)
                    .containsEntry("open-timeout", "60s")
                    .containsEntry("ignore-exceptions", List.of("java.io.IOException"));
            assertThat(config(context, "b"))
                    .containsEntry("failure-threshold", 10)
                    .containsEntry("open-timeout", "20s")
                    .containsEntry("ignore-exceptions", List.of("java.lang.ArithmeticException"));
            assertThat(config(context, "c")).containsEntry("ignore-exceptions", List.of());
            assertThat(config(context, "d")).isEqualTo(config(context, "unlisted"));
        });
    }

    @Test
    @ExtendWith(OutputCaptureExtension.class)
    void theNearestLevelPicksTheRuleAndTheWindow(CapturedOutput output) {
        yaml("""
                defaults: {failure-rate-threshold: 40, window-duration: 60}
                services:
                  run: {failure-threshold: 2, minimum-calls: 5}
                  preset: {preset: lenient}
                  calls: {preset: lenient, failure-rate-threshold: 12.5, window-calls: 10}
                """).run(context -> {
            assertThat(config(context, "other"))
                    .containsEntry("failure-rate-threshold", 40.0)
                    .containsEntry("window-duration", "60s");
            assertThat(config(context, "run")).containsEntry("failure-threshold", 2);
            assertThat(config(context, "preset")).containsEntry("failure-threshold", 10);
            assertThat(config(context, "calls"))
                    .containsEntry("failure-rate-threshold", 12.5)
                    .containsEntry("window-calls", 10)
                    .containsEntry("minimum-calls", 10);
            assertThat(output.getAll()).contains("services.run.minimum-calls has no effect");
        });
    }

    @Test
    @ExtendWith(OutputCaptureExtension.class)
    void theAdaptivePresetIsInheritedLikeAnyRule(CapturedOutput output) {
        yaml("defaults: {preset: adaptive}\nservices: {a: {open-timeout: 5, max-open-timeout: 2}, b: {preset: lenient}}")
                .run(context -> {
                    assertThat(config(context, "a"))
                            .containsEntry("preset", "adaptive")
                            .containsEntry("max-open-timeout", "2s");
                    assertThat(registry(context).get("b").getConfig()).isEqualTo(CircuitBreakerConfig.lenient());
                    assertThat(output.getAll()).contains("services.a.open-timeout has no effect");
                });
        yaml("defaults: {open-timeout: 5}\nservices: {a: {preset: adaptive}}")
                .run(context ->
                        assertThat(breaker(context, "a").getConfig()).isEqualTo(CircuitBreakerConfig.adaptive()));
    }

    static class Clients {
        @CircuitProtected("payment-api")
        public void pay() {}

        @CircuitProtected("order-api")
        public void order() {}
    }

    @ParameterizedTest
    @CsvSource({
        "CIRCUITBREAKER_SERVICES_PAYMENTAPI_FAILURETHRESHOLD,CIRCUITBREAKER_SERVICES_ORDERAPI_FAILURETHRESHOLD",
        "CIRCUIT_BREAKER_SERVICES_PAYMENT_API_FAILURE_THRESHOLD,CIRCUIT_BREAKER_SERVICES_ORDER_API_FAILURE_THRESHOLD"
    })
    void variablesOverrideOneSettingAndAddNoBreaker(String payment, String order) {
        yaml(
                        "services: {paymentApi: {failure-threshold: 2, open-timeout: 7s}, order-api: {failure-threshold: 2, open-timeout: 8s}}",
                        payment,
                        "11",
                        order,
                        "12")
                .withBean(Clients.class)
                .run(context -> {
                    assertThat(registry(context).getStates()).containsOnlyKeys("payment-api", "order-api");
                    assertThat(config(context, "payment-api"))
                            .containsEntry("failure-threshold", 11)
                            .containsEntry("open-timeout", "7s");
                    assertThat(config(context, "order-api"))
                            .containsEntry("failure-threshold", 12)
                            .containsEntry("open-timeout", "8s");
                });
        yaml("defaults:", payment, "11").run(context -> {
            assertThat(registry(context).getStates()).isEmpty();
            assertThat(config(context, "Payment_Api")).containsEntry("failure-threshold", 11);
        });
    }

    @Test
    void aBracketedNameKeepsItsCharacters() {
        yaml("services: {\"[api.example.com:443]\": {failure-threshold: 2}}")
                .run(context -> assertThat(breaker(context, "api.example.com:443")
                                .getConfig()
                                .failureThreshold())
                        .isEqualTo(2));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            services: {a: {failure-treshold: 2}}               | services.a.failure-treshold   | Did you mean 'failure-threshold'
            failure-threshold: 2                               | circuit-breaker.failure-threshold | goes under circuit-breaker.defaults
            services: {failure-threshold: 2}                   | services.failure-threshold    | takes keys
            servces: {a: {failure-threshold: 2}}               | circuit-breaker.servces       | goes under
            services: {a: {failure-threshold: 0}}              | services.a.failure-threshold  | at least 1, but was 0
            defaults: {open-timeout: -1}                       | defaults.open-timeout         | positive, but was -1s
            defaults: {open-timeout: 1.5s}                     | defaults.open-timeout         | 1500ms
            defaults: {success-threshold: many}                | defaults.success-threshold    | whole number
            defaults: {success-threshold: 2.5}                 | defaults.success-threshold    | whole number
            defaults: {preset: bold}                           | 'bold'                        | aggressive
            defaults: {ignore-exceptions: [com.example.Nope]}  | com.example.Nope              | full names
            defaults: {ignore-exceptions: [java.lang.String]}  | defaults.ignore-exceptions    | java.lang.String
            services: {payment.gateway: {preset: lenient}}     | not a known key               | "[payment.gateway]"
            services: {"api:443": {preset: lenient}}           | api:443                       | "[api:443]"
            services: {"[a/b]": {preset: lenient}}             | a/b                           | Rename
            defaults: {failure-threshold: 2, failure-rate-threshold: 50} | failure-threshold and failure-rate-threshold | Remove one
            defaults: {window-calls: 50, window-duration: 5}   | window-calls and window-duration | Remove one
            services: {a: {window-calls: 5, minimum-calls: 6}} | services.a                    | at most window-calls (5)
            defaults: {failure-rate-threshold: 101}            | failure-rate-threshold        | at most 100
            defaults: {failure-rate-threshold: 50%}            | failure-rate-threshold        | such as 50
            services: {a: {preset: aggressive, max-open-timeout: 45}} | max-open-timeout       | open-timeout (60s)
            services: {a: {hosts: [x.test]}, b: {hosts: [X.test]}} | both 'a' and 'b'          | Remove it
            services: {a: {hosts: ["https://x.test"]}}         | services.a.hosts              | no scheme
            defaults: {hosts: [x.test]}                        | defaults.hosts                | Move it
            defaults: {preset: adaptive, failure-threshold: 2} | failure-threshold beside preset: adaptive | Remove it
            services: {a: {preset: adaptive, open-timeout: 2}} | services.a sets open-timeout  | max-open-timeout
            services: {a: {call-timeout: 2000}}                | 2000 milliseconds or 2000 seconds | Write 2000ms or 2000s
            defaults: {open-timeout: 30_000}                   | defaults.open-timeout         | 30000ms or 30000s
            defaults: {slowCallThreshold: "${absent:500}"}     | slow-call-threshold           | 500ms or 500s
            defaults: {attempt-timeout: 500}                   | defaults.attempt-timeout      | 500ms or 500s
            defaults: {max-wait: " 250"}                       | defaults.max-wait             | 250ms or 250s
            enabled: perhaps                                   | circuit-breaker.enabled       | true or false
            order: first                                       | circuit-breaker.order         | whole number
            """)
    void mistakesStopStartUp(String text, String place, String cure) {
        assertStops(yaml(text), place, cure);
    }

    @Test
    @ExtendWith(OutputCaptureExtension.class)
    void nearMissesGetAWarning(CapturedOutput output) {
        yaml(
                        "services: {paymnt-api: {preset: lenient}, other: {preset: lenient}}",
                        "CIRCUIT_BREAKER_DEFAULTS_TRESHOLD",
                        "1")
                .withBean(Clients.class)
                .run(context -> assertThat(output.getAll())
                        .contains(
                                "services.paymnt-api",
                                "Did you mean 'payment-api'?",
                                "CIRCUIT_BREAKER_DEFAULTS_TRESHOLD matches no setting")
                        .doesNotContain("services.other"));
    }

    @Test
    void everyKeyHasADescriptionForIdes() throws IOException {
        List<Map<String, Object>> keys =
                JsonPath.read(new File("target/classes/META-INF/spring-configuration-metadata.json"), "$.properties");
        assertThat(keys).allSatisfy(key -> assertThat(key).containsKey("description"));
        assertThat(keys)
                .extracting(key -> key.get("name"))
                .containsAll(Setting.ALL.stream()
                        .map(Setting::key)
                        .map(key -> "circuit-breaker."
                                + (Setting.FOR_SERVICES.contains(key) ? "services.*." : "defaults.") + key)
                        .toList());
    }

    @Test
    @ExtendWith(OutputCaptureExtension.class)
    void settingsThatWouldBeLostGetAWarning(CapturedOutput output) {
        yaml("services: {other: {open-timeout: 30}}", "CIRCUIT_BREAKER_SERVICES_PAYMNT_API_PRESET", "lenient")
                .withPropertyValues(
                        "spring.circuit-breaker.defaults.preset=lenient",
                        "circuit-breakers.services.shop.preset=lenient",
                        "resilience4j.circuitbreaker.instances.shop.sliding-window-size=5")
                .withBean(Clients.class)
                .run(context -> assertThat(output.getAll())
                        .contains(
                                "Did you mean 'payment-api'?",
                                "keys under spring.circuit-breaker.",
                                "keys under circuit-breakers.",
                                "keys under resilience4j are ignored",
                                "[order-api, payment-api] run on the defaults")
                        .doesNotContain("keys under circuit-breaker."));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "defaults | open-timeout | defaults.failure-threshold=2",
                "services.a | call-timeout | services.a.failure-threshold=2",
                "services | a | services.b.failure-threshold=2",
                "fleet | start-wait | fleet.instance-name=here",
                "http-clients | enabled | http-clients.enabled=false"
            })
    void textInPlaceOfABlockStopsStartUpEvenIfAnotherFileHasTheBlock(String block, String key, String other) {
        var pasted = yaml(block + ":\n  " + key + ":\u00a020s");
        assertStops(pasted, block, "no-break space");
        assertStops(pasted.withPropertyValues("circuit-breaker." + other), block, "no-break space");
    }

    @Test
    void soDoesTextInPlaceOfAllTheSettingsUnlessItIsAVariable() {
        assertStops(yaml("enabled:\u00a0false").withPropertyValues("circuit-breaker.strict=false"), "no-break space");
        yaml("strict: true", "CIRCUIT_BREAKER", "tcp://10.0.0.1:80")
                .run(context -> assertThat(context).hasNotFailed());
    }

    @Test
    void spacesAroundAValueAreDropped() {
        yaml("defaults: {open-timeout: '10s ', preset: ' lenient '}")
                .run(context -> assertThat(config(context, "shop"))
                        .containsEntry("open-timeout", "10s")
                        .containsEntry("failure-threshold", 10));
    }
}
