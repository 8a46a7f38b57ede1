package dev.circuitbreaker.spring.aop;

import static org.assertj.core.api.Assertions.assertThat;

import dev.circuitbreaker.core.CircuitBreakerException;
import dev.circuitbreaker.spring.CircuitProtected;
import dev.circuitbreaker.spring.testing.Contexts;
import io.github.resilience4j.circuitbreaker.CallNotPermittedException;
import java.io.File;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.springframework.core.OverridingClassLoader;

/** Resilience4j is kept off the tests' class path, so these beans are loaded apart, beside its jars. */
@SuppressWarnings("unused")
class ForeignRefusalTest extends Contexts {
    private static final String NAME = ForeignRefusalTest.class.getName();

    static class OnlyTheirs {
        @CircuitProtected(fallbackMethod = "spare")
        public void call() {}

        void spare(CallNotPermittedException e) {}
    }

    static class Both {
        @CircuitProtected(fallbackMethod = "spare")
        public void call() {}

        void spare(CallNotPermittedException e) {}

        void spare(CircuitBreakerException e) {}
    }

    @Test
    void aFallbackForTheirRefusalIsAWarningUnlessOneTakesOurs() throws IOException, ClassNotFoundException {
        try (var jars = new URLClassLoader(resilience4j(), getClass().getClassLoader())) {
            ClassLoader loader = new OverridingClassLoader(jars) {
                @Override
                protected boolean isEligibleForOverriding(String className) {
                    return className.startsWith(NAME);
                }
            };
            Class<?> onlyTheirs = loader.loadClass(NAME + "$OnlyTheirs");
            var lenient = runner.withClassLoader(loader);
            var strict = lenient.withPropertyValues("circuit-breaker.strict=true");
            lenient.withBean(onlyTheirs).run(context -> assertThat(context).hasNotFailed());
            assertStops(
                    strict.withBean(onlyTheirs),
                    onlyTheirs.getName(),
                    "Resilience4j's",
                    "Take a CircuitBreakerException");
            strict.withBean(loader.loadClass(NAME + "$Both"))
                    .run(context -> assertThat(context).hasNotFailed());
        }
    }

    private static URL[] resilience4j() throws IOException {
        List<URL> jars = new ArrayList<>();
        String path = Files.readString(Path.of("target/resilience4j.classpath")).strip();
        for (String jar : path.split(File.pathSeparator, -1)) {
            jars.add(Path.of(jar).toUri().toURL());
        }
        return jars.toArray(URL[]::new);
    }
}
