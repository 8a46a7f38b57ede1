package dev.circuitbreaker.spring.migration;

import static org.assertj.core.api.Assertions.assertThat;

import dev.circuitbreaker.core.CircuitBreakerConfig;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.core.env.MapPropertySource;
import org.springframework.core.env.StandardEnvironment;
import org.springframework.core.env.SystemEnvironmentPropertySource;

class TranslationTest extends Translations {
    private static final String SHOP = "resilience4j.circuitbreaker.instances.shop.";

    private static String block(String page, String first) {
        int start = page.indexOf(first);
        return page.substring(start, page.indexOf("```", start));
    }

    @Test
    @ExtendWith(OutputCaptureExtension.class)
    void theWarningHasTheGuidesYamlAndAppliesNone(CapturedOutput output) throws IOException {
        String guide = Files.readString(Path.of("../docs/resilience4j.md"));
        String printed = block(guide, "circuit-breaker:\n  defaults:");
        with(block(guide, "resilience4j:\n")).run(context -> {
            assertThat(output.getAll()).contains("keys under resilience4j.circuitbreaker.", "\n\n" + printed + "\n");
            assertThat(registry(context).find("payments")).isEmpty();
            assertThat(registry(context).get("payments").getConfig()).isEqualTo(CircuitBreakerConfig.defaults());
        });
        paste(printed, registry -> assertThat(settings(registry, "payments")).containsEntry("minimum-calls", 5));
    }

    private static final String LIMITED = "resilience4j.timelimiter.configs.default.timeout-duration: 3s\n";

    private static String underSpringCloud(String yaml) {
        StandardEnvironment environment = new StandardEnvironment();
        environment.getPropertySources().addLast(load(yaml));
        return new Translation(environment, true).toYaml();
    }

    @Test
    void springCloudsDefaultTimeoutReachesEveryBreakerWithoutItsOwn() {
        paste(
                underSpringCloud(LIMITED + """
                resilience4j.circuitbreaker.instances.shop.sliding-window-size: 5
                resilience4j.timelimiter.instances.quick.timeout-duration: 1s
                resilience4j.timelimiter.configs.slow.timeout-duration: 9s
                """),
                registry -> Map.of("unlisted", "3s", "shop", "3s", "quick", "1s", "slow", "9s")
                        .forEach((name, timeout) -> assertThat(
                                        registry.get(name).getConfig().toMap())
                                .containsEntry("call-timeout", timeout)));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "disable-time-limiter: true",
                "disableThreadPool: true",
                "disable-time-limiter-map.shop: true",
                "disable-time-limiter: perhaps"
            })
    void aTimeoutThatSpringCloudDidNotApplyToAllIsOnlyAComment(String off) {
        String yaml = underSpringCloud(LIMITED + "spring.cloud.circuitbreaker.resilience4j." + off);
        assertThat(yaml).contains("# call-timeout: 3s").doesNotContain("  call-timeout");
    }

    @Test
    @ExtendWith(OutputCaptureExtension.class)
    void springCloudsTimeoutAloneIsTranslatedAndStopsNoStrictApplication(CapturedOutput output) {
        with(LIMITED).withPropertyValues("circuit-breaker.strict=true").run(context -> {
            assertThat(context).hasNotFailed();
            assertThat(output.getAll()).contains("keys under resilience4j.timelimiter.", "\n    call-timeout: 3s\n");
        });
    }

    @Test
    void otherModulesAloneAreNoMistake() {
        with("resilience4j.retry.instances.shop.max-attempts: 2")
                .withPropertyValues("circuit-breaker.strict=true")
                .run(context -> assertThat(context).hasNotFailed());
    }

    @Test
    void everySpellingIsReadAndTheStrongestWins() {
        String yaml = translate(
                new SystemEnvironmentPropertySource(
                        "variables",
                        Map.of(
                                "RESILIENCE4J_CIRCUITBREAKER_INSTANCES_MYAPI_SLIDINGWINDOWSIZE", "7",
                                "RESILIENCE4J_CIRCUITBREAKER_INSTANCES_MY_API_FAILURE_RATE_THRESHOLD", "12.5",
                                "RESILIENCE4J_CIRCUITBREAKER_INSTANCES_MYAPI_IGNOREEXCEPTIONS_0",
                                        "java.io.EOFException")),
                load("""
                        resilience4j.circuitBreaker.backends.myApi:
                          sliding-window-size: 9
                          waitDurationInOpenState: ${wait:1500}
                          ignore_exceptions: [java.lang.Exception]
                          record-exceptions: java.io.IOException, java.lang.IllegalStateException
                        resilience4j.bulkhead.instances.my-api.max-wait-duration: 1s
                        resilience4j.timelimiter.configs.default.timeout-duration: PT3S
                        resilience4j.timelimiter.configs.quick.cancel-running-future: true
                        resilience4j.timelimiter.instances.myApi.base-config: quick
                        """));
        assertThat(yaml).contains("    myApi:\n", "# call-timeout: 3s");
        paste(
                yaml,
                registry -> assertThat(settings(registry, "myApi"))
                        .containsEntry("window-calls", 7)
                        .containsEntry("failure-rate-threshold", 12.5)
                        .containsEntry("open-timeout", "1500ms")
                        .containsEntry("call-timeout", "3s")
                        .containsEntry("max-concurrent-calls", 25)
                        .containsEntry("max-wait", "1s")
                        .containsEntry("ignore-exceptions", List.of("java.io.EOFException"))
                        .containsEntry(
                                "record-exceptions",
                                List.of("java.io.IOException", "java.lang.IllegalStateException")));
    }

    @Test
    void aBulkheadThatDoesNotWaitGetsNoMaxWait() {
        assertThat(translate(load("resilience4j.bulkhead.instances.shop.max-wait-duration: 0")))
                .contains("max-concurrent-calls: 25")
                .doesNotContain("max-wait");
    }

    @Test
    void aServiceWithAnotherBaseInheritsNothingFromOurDefaults() {
        String yaml = translate(load("""
                resilience4j.circuitbreaker:
                  configs:
                    default: {sliding-window-type: TIME_BASED, initial-state: METRICS_ONLY, slow-call-rate-threshold: 50,
                      ignore-exceptions: [java.io.IOException], record-exceptions: [java.io.EOFException, java.lang.Error],
                      wait-duration-in-open-state: 1s, enable-exponential-backoff: true}
                    plain: {sliding-window-size: 5}
                  instances: {heir: {minimum-number-of-calls: 500}, stranger: {base-config: plain}}
                """));
        paste(yaml, registry -> {
            assertThat(settings(registry, "heir"))
                    .containsEntry("mode", "observe")
                    .containsEntry("minimum-calls", 500)
                    .containsKeys("slow-call-threshold", "max-open-timeout", "window-duration");
            assertThat(settings(registry, "stranger"))
                    .containsEntry("mode", "enforce")
                    .containsEntry("ignore-exceptions", List.of())
                    .doesNotContainKeys("slow-call-threshold", "max-open-timeout", "window-duration");
        });
    }

    @Test
    void noValueStopsStartUpOrLeavesItsComment() {
        List<String> values = List.of(
                "",
                "0",
                "-1",
                "1",
                "100",
                "NaN",
                "1e-300",
                "2147483647",
                "9999999999999999d",
                "PT0.0001S",
                "${loop}",
                "${none}",
                "x\n  enabled: false\u2028a: b\0",
                "java.lang.String",
                "[I");
        Map<String, Object> keys = new HashMap<>(Map.of("loop", "${loop}"));
        int count = 0;
        for (String value : values) {
            String prefix = "resilience4j.circuitbreaker.instances.s" + count++ + ".";
            Stream.of(
                            "failure-rate-threshold",
                            "sliding-window-size",
                            "sliding-window-type",
                            "base-config",
                            "minimum-number-of-calls",
                            "permitted-number-of-calls-in-half-open-state",
                            "wait-duration-in-open-state",
                            "exponential-max-wait-duration-in-open-state",
                            "slow-call-duration-threshold",
                            "record-exceptions",
                            "initial-state",
                            "odd\nkey")
                    .forEach(key -> keys.put(prefix + key, value));
            keys.put(prefix + "enable-exponential-backoff", true);
            keys.put(prefix.replace("circuitbreaker", "timelimiter") + "timeout-duration", value);
            keys.put(prefix.replace("circuitbreaker", "bulkhead") + "max-concurrent-calls", value);
        }
        keys.put(SHOP + "base-config", "a");
        keys.put("resilience4j.circuitbreaker.configs.a.base-config", "a");
        String yaml = translate(new MapPropertySource("keys", keys));
        assertThat(yaml).contains("# sliding-window-size: -1 cannot be used", "goes in a circle");
        assertThat(yaml.lines())
                .filteredOn(line -> line.contains("enabled"))
                .isNotEmpty()
                .allMatch(line -> line.strip().startsWith("#"));
        paste(
                yaml,
                registry -> IntStream.range(0, values.size())
                        .forEach(i -> assertThat(settings(registry, "s" + i)).containsKey("failure-rate-threshold")));
    }

    @Test
    void namesSurviveOrGetAComment() {
        List<String> names = List.of("api.example.com:443", "no", "007", "a \"b\" #c", "Client#get(String)", "café");
        Map<String, Object> keys = new HashMap<>();
        Stream.concat(names.stream(), Stream.of("a/b", "a\nb"))
                .forEach(name -> keys.put("resilience4j.circuitbreaker.instances[" + name + "].slidingWindowSize", 3));
        String yaml = translate(new MapPropertySource("keys", keys));
        assertThat(yaml).contains("'a/b' cannot be used", "'a?b' cannot be used");
        paste(
                yaml,
                registry -> names.forEach(
                        name -> assertThat(settings(registry, name)).containsEntry("window-calls", 3)));
    }

    @Test
    void theSizeIsLimited() {
        Map<String, Object> keys = new HashMap<>();
        for (int i = 0; i < 2000; i++) {
            keys.put("resilience4j.circuitbreaker.instances.s" + i + ".unknown", "x".repeat(1000));
            keys.put("resilience4j.retry.instances.s" + i + ".max-attempts", 2);
        }
        String yaml = translate(new MapPropertySource("keys", keys));
        assertThat(yaml).hasSizeLessThan(Translation.MAX_LENGTH + 5000).contains("more are left out");
        paste(yaml, registry -> {});
    }
}
