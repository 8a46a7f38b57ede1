package dev.circuitbreaker.spring.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;

import dev.circuitbreaker.spring.setup.Warnings;
import dev.circuitbreaker.spring.testing.Contexts;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.event.ContextRefreshedEvent;
import org.springframework.core.env.MapPropertySource;
import org.springframework.core.env.PropertySource;
import org.springframework.core.env.SystemEnvironmentPropertySource;

/** The values of {@code strict}, as people write them. */
@ExtendWith(OutputCaptureExtension.class)
class StrictTest extends Contexts {
    private static final Consumer<Warnings> WARN = warnings -> warnings.warn("A mistake.", "Mend it.");

    static Stream<Object> on() {
        return Stream.of(true, "TRUE", "on", "Yes", "1", "all", "ALL ");
    }

    static Stream<Object> off() {
        return Stream.of(false, "Off", "no", "0", "");
    }

    @ParameterizedTest
    @MethodSource("on")
    void trueStopsStartUp(Object value) {
        assertStops(reporting(WARN, key(value)), "A mistake.", "strict=false");
    }

    @ParameterizedTest
    @MethodSource("off")
    void falseLogsEachWarningOnce(Object value, CapturedOutput output) {
        reporting(WARN.andThen(WARN), key(value))
                .run(context -> assertThat(context).hasNotFailed());
        assertThat(output.getAll()).containsOnlyOnce("A mistake. Mend it.");
    }

    @ParameterizedTest
    @ValueSource(strings = {"CIRCUIT_BREAKER_STRICT", "CIRCUITBREAKER_STRICT"})
    void aVariableSetsIt(String name) {
        assertStops(reporting(WARN, variable(name, "all")), "A mistake.");
        assertStops(reporting(WARN, variable(name, "yes")), "A mistake.");
    }

    @Test
    void aBadValueIsToldTheGoodOnes() {
        assertStops(
                runner.withPropertyValues("circuit-breaker.strict=every"),
                "circuit-breaker.strict",
                "cannot be 'every'",
                "Use true or false.");
    }

    private static PropertySource<?> key(Object value) {
        return new MapPropertySource("file", Map.of("circuit-breaker.strict", value));
    }

    private static PropertySource<?> variable(String name, String value) {
        return new SystemEnvironmentPropertySource("test-systemEnvironment", Map.of(name, value));
    }

    private ApplicationContextRunner reporting(Consumer<Warnings> report, PropertySource<?> source) {
        return runner.withInitializer(context -> {
            context.getEnvironment().getPropertySources().addFirst(source);
            context.addApplicationListener(event -> {
                if (event instanceof ContextRefreshedEvent) {
                    report.accept(context.getBean(Warnings.class));
                }
            });
        });
    }
}
