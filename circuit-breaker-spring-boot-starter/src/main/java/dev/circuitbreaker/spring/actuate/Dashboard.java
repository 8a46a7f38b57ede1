package dev.circuitbreaker.spring.actuate;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.aot.hint.RuntimeHintsRegistrar;
import org.springframework.core.io.ClassPathResource;
import org.springframework.util.ClassUtils;

/** The page, put together from its files so that it needs no further request. */
final class Dashboard {
    /** They share one scope, and run in this order. */
    private static final List<String> SCRIPTS =
            List.of("text", "server", "connection", "chart", "card", "detail", "list", "status", "command", "start");

    private Dashboard() {}

    static String page(String endpointId) {
        return read("page.html")
                .replace("{{id}}", endpointId)
                .replace("{{style}}", read("style.css"))
                .replace(
                        "{{script}}",
                        SCRIPTS.stream().map(name -> read(name + ".js")).collect(Collectors.joining("\n")));
    }

    private static String read(String file) {
        try {
            return new ClassPathResource("dashboard/" + file, Dashboard.class)
                    .getContentAsString(StandardCharsets.UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static final class Hints implements RuntimeHintsRegistrar {
        @Override
        public void registerHints(RuntimeHints hints, @Nullable ClassLoader loader) {
            hints.resources().registerPattern(ClassUtils.classPackageAsResourcePath(Dashboard.class) + "/dashboard/*");
        }
    }
}
