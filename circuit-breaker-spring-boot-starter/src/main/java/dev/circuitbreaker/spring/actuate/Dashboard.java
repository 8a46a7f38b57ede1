package dev.circuitbreaker.spring.actuate;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;
import org.springframework.core.io.ClassPathResource;
import org.springframework.util.ClassUtils;

/** The page, put together from its three files so that it needs no further request. */
final class Dashboard {
    private Dashboard() {}

    static String page(String endpointId, boolean writable) {
        return read("html")
                .replace("{{id}}", endpointId)
                .replace("{{writable}}", Boolean.toString(writable))
                .replace("{{style}}", read("css"))
                .replace("{{script}}", read("js"));
    }

    private static String read(String type) {
        try {
            return new ClassPathResource("dashboard." + type, Dashboard.class)
                    .getContentAsString(StandardCharsets.UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static final class Hints implements RuntimeHintsRegistrar {
        @Override
        public void registerHints(RuntimeHints hints, @Nullable ClassLoader loader) {
            hints.resources().registerPattern(ClassUtils.classPackageAsResourcePath(Dashboard.class) + "/dashboard.*");
        }
    }
}
