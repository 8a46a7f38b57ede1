package dev.circuitbreaker.spring.recipes;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.lang.reflect.Modifier;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.springframework.util.ReflectionUtils;

/** Other tests must not see Resilience4j, so these run in a class loader of their own. */
class Resilience4jRetryTest {
    @Test
    void theRecipeWorks() throws Exception {
        String path = System.getProperty("java.class.path")
                + File.pathSeparator
                + Files.readString(Path.of("target/resilience4j.classpath")).strip();
        List<URL> jars = new ArrayList<>();
        for (String jar : path.split(File.pathSeparator, -1)) {
            jars.add(Path.of(jar).toUri().toURL());
        }
        ClassLoader usual = Thread.currentThread().getContextClassLoader();
        try (var loader = new URLClassLoader(jars.toArray(URL[]::new), ClassLoader.getPlatformClassLoader())) {
            Thread.currentThread().setContextClassLoader(loader);
            Class<?> cases = loader.loadClass(Resilience4jRetries.class.getName());
            assertThat(cases.getDeclaredMethods())
                    .filteredOn(method -> Modifier.isPublic(method.getModifiers()))
                    .isNotEmpty()
                    .allSatisfy(method -> ReflectionUtils.invokeMethod(
                            method, cases.getConstructor().newInstance()));
        } finally {
            Thread.currentThread().setContextClassLoader(usual);
        }
    }
}
