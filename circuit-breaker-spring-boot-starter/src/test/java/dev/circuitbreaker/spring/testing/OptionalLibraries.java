package dev.circuitbreaker.spring.testing;

import java.util.List;
import java.util.Locale;
import org.springframework.boot.autoconfigure.AutoConfigurationImportFilter;
import org.springframework.boot.autoconfigure.AutoConfigurationMetadata;
import org.springframework.context.EnvironmentAware;
import org.springframework.core.env.Environment;

/** Keeps libraries on the test class path from configuring themselves, unless {@code test.with} names them. */
public final class OptionalLibraries implements AutoConfigurationImportFilter, EnvironmentAware {
    private static final List<String> LIBRARIES = List.of(
            "springframework.cloud",
            "gateway",
            "gateway.server.mvc",
            "openfeign",
            "loadbalancer",
            "security",
            "redis",
            "nettyreactivemanagement",
            "tracing",
            "jdbc",
            "jpa",
            "kafka",
            "jms",
            "sql",
            "batch",
            "integration",
            "graphql",
            "cloud.stream",
            "cloud.function");

    private String wanted = "";

    @Override
    public void setEnvironment(Environment environment) {
        wanted = environment.getProperty("test.with", "");
    }

    @Override
    public boolean[] match(String[] names, AutoConfigurationMetadata metadata) {
        boolean[] matches = new boolean[names.length];
        for (int i = 0; i < names.length; i++) {
            String name = String.valueOf(names[i]).toLowerCase(Locale.ROOT);
            matches[i] = LIBRARIES.stream().noneMatch(library -> name.contains(library) && !wanted.contains(library));
        }
        return matches;
    }
}
