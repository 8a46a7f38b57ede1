package dev.circuitbreaker.spring.migration;

import static org.assertj.core.api.Assertions.assertThat;

import dev.circuitbreaker.core.CircuitBreakerRegistry;
import dev.circuitbreaker.spring.testing.Contexts;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.springframework.boot.env.YamlPropertySourceLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.core.env.PropertySource;
import org.springframework.core.env.StandardEnvironment;
import org.springframework.core.io.ByteArrayResource;

/** Translates keys, and starts a strict application on the result. */
abstract class Translations extends Contexts {
    static PropertySource<?> load(String yaml) {
        try {
            return new YamlPropertySourceLoader()
                    .load("application.yml", new ByteArrayResource(yaml.getBytes(StandardCharsets.UTF_8)))
                    .get(0);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static String translate(PropertySource<?>... sources) {
        StandardEnvironment environment = new StandardEnvironment();
        Stream.of(sources).forEach(environment.getPropertySources()::addLast);
        return new Translation(environment, false).toYaml();
    }

    ApplicationContextRunner with(String yaml) {
        return runner.withInitializer(
                context -> context.getEnvironment().getPropertySources().addLast(load(yaml)));
    }

    void paste(String yaml, Consumer<CircuitBreakerRegistry> check) {
        with(yaml).withPropertyValues("circuit-breaker.strict=true").run(context -> {
            assertThat(context).as(yaml).hasNotFailed();
            check.accept(registry(context));
        });
    }

    static Map<String, Object> settings(CircuitBreakerRegistry registry, String name) {
        return registry.find(name).orElseThrow().getConfig().toMap();
    }
}
