package dev.circuitbreaker.spring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.jayway.jsonpath.JsonPath;
import dev.circuitbreaker.spring.testing.Contexts;
import dev.circuitbreaker.spring.testing.EndpointRequests;
import dev.circuitbreaker.testsupport.Programs;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.convert.ApplicationConversionService;
import org.springframework.boot.env.YamlPropertySourceLoader;
import org.springframework.core.io.ByteArrayResource;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** The manual's examples compile and start, its links lead somewhere, and its table of keys is whole. */
class ManualTest extends Contexts {
    private static final File METADATA = new File("target/classes/META-INF/spring-configuration-metadata.json");

    /** What the examples take for granted. */
    private static final String SURROUNDINGS = """
            import static org.springframework.security.config.Customizer.withDefaults;
            import dev.circuitbreaker.core.*;
            import dev.circuitbreaker.spring.*;
            import java.util.*;
            import java.util.concurrent.*;
            import static java.util.concurrent.CompletableFuture.completedFuture;
            import org.springframework.scheduling.annotation.Async;
            import org.springframework.context.annotation.Bean;
            import %s;
            import org.springframework.security.config.annotation.web.builders.HttpSecurity;
            import org.springframework.security.web.SecurityFilterChain;
            import org.springframework.http.MediaType;
            import org.springframework.security.config.web.server.ServerHttpSecurity;
            import org.springframework.security.web.server.SecurityWebFilterChain;
            import org.springframework.security.web.server.csrf.CsrfWebFilter;
            import org.springframework.security.web.server.util.matcher.*;
            import org.springframework.stereotype.Service;
            import org.springframework.web.client.RestClient;
            import org.springframework.web.reactive.function.client.WebClient;
            import reactor.core.publisher.*;

            abstract class Example {
                String order;
                abstract String charge(String order);
                abstract String fetch(String item);
                %s
            }
            """;

    static List<Path> pages() throws IOException {
        try (Stream<Path> docs = Files.list(Path.of("../docs"))) {
            return Stream.concat(Stream.of(Path.of("../README.md"), Path.of("../CONTRIBUTING.md")), docs)
                    .filter(page -> page.toString().endsWith(".md"))
                    .toList();
        }
    }

    static List<String> java() throws IOException {
        return examples("java");
    }

    static List<String> yaml() throws IOException {
        return examples("yaml");
    }

    static List<String> kotlin() throws IOException {
        return examples("kotlin");
    }

    @ParameterizedTest
    @MethodSource
    void java(String example, @TempDir Path folder) throws IOException {
        if (isARecipe(example)) {
            return;
        }
        // The README's import is checked by .ci/outside.
        String code = example.replaceFirst("^import .*\\s+", "");
        String member = code.startsWith("@") ? code : "void run() throws Exception {" + code + "}";
        Path source = Files.writeString(
                folder.resolve("Example.java"),
                SURROUNDINGS.formatted(
                        (code.contains("ServerHttpSecurity")
                                        ? EndpointRequests.onWebFlux()
                                        : EndpointRequests.onServlet())
                                .getName(),
                        member));
        var errors = new ByteArrayOutputStream();
        int status = ToolProvider.getSystemJavaCompiler().run(null, null, errors, "-proc:none", source.toString());
        assertThat(status).as(errors.toString(UTF_8)).isZero();
    }

    @ParameterizedTest
    @ValueSource(strings = {"testing.md", "recipes.md"})
    void theBuildRunsEveryRecipe(String page) throws IOException {
        assertThat(find("(?s)```java\n(.*?)```", Path.of("../docs", page)))
                .isNotEmpty()
                .allSatisfy(
                        example -> assertThat(isARecipe(example)).as(example).isTrue());
    }

    /** A recipe is copied from a test, so the build compiles and runs it there. */
    private static boolean isARecipe(String example) throws IOException {
        try (Stream<Path> tests = Files.list(Path.of("src/test/java/dev/circuitbreaker/spring/recipes"))) {
            for (Path test : tests.toList()) {
                if (Files.readString(test).replaceAll("\\s", "").contains(example.replaceAll("\\s", ""))) {
                    return true;
                }
            }
        }
        return false;
    }

    @ParameterizedTest
    @MethodSource
    void yaml(String example) throws IOException {
        var sources =
                new YamlPropertySourceLoader().load("example.yml", new ByteArrayResource(example.getBytes(UTF_8)));
        runner.withBean(
                        LettuceConnectionFactory.class,
                        () -> new LettuceConnectionFactory("127.0.0.1", Programs.freePort()))
                .withBean(
                        "dataSource", DriverManagerDataSource.class, () -> new DriverManagerDataSource("jdbc:h2:mem:"))
                .withBean(
                        "reportsDataSource",
                        DriverManagerDataSource.class,
                        () -> new DriverManagerDataSource("jdbc:h2:mem:"))
                // As SpringApplication does, so that an enum may be written in lower case.
                .withInitializer(
                        context -> context.getEnvironment().setConversionService(new ApplicationConversionService()))
                .withInitializer(
                        context -> sources.forEach(context.getEnvironment().getPropertySources()::addLast))
                .run(context -> assertThat(context).hasNotFailed());
    }

    @ParameterizedTest
    @MethodSource
    void kotlin(String example) {
        assertThat(Path.of("src/test/kotlin/dev/circuitbreaker/spring/aop/SuspendTest.kt"))
                .content()
                .containsIgnoringWhitespaces(example);
    }

    @ParameterizedTest
    @MethodSource("pages")
    void linksLeadToAFileAndAHeading(Path page) throws IOException {
        for (String link : find("\\]\\((?!https?:)(.+?)\\)", page)) {
            String[] parts = link.split("#", 2);
            Path target = parts[0].isEmpty() ? page : page.resolveSibling(parts[0]);
            assertThat(target).exists();
            if (parts.length > 1) {
                assertThat(find("(?m)^#+ (.+)", target))
                        .map(title -> title.toLowerCase(Locale.ROOT)
                                .replaceAll("[^\\w -]", "")
                                .replace(' ', '-'))
                        .contains(parts[1]);
            }
        }
    }

    @Test
    void theTableOfKeysIsWhatIdesOffer() throws IOException {
        List<String> documented = find("(?m)^\\| `(.+?)` \\|[^|]+\\|[^|]+\\|$", Path.of("../docs/settings.md"));
        assertThat(documented)
                .map(key -> "circuit-breaker." + key.replace("*", "defaults").replace("<name>", "*"))
                .containsExactlyInAnyOrderElementsOf(
                        JsonPath.<List<String>>read(METADATA, "$.properties[*].name").stream()
                                .filter(key -> !key.endsWith(".services"))
                                .toList());
    }

    @Test
    void idesShowTheDefaultsOfTheTable() throws IOException {
        assertThat(find("(?m)^\\| `(.+?` \\| (?!off|none|all)\\w+)[^|]*\\|[^|]+\\|$", Path.of("../docs/settings.md")))
                .map(row -> "circuit-breaker." + row.replace("*", "defaults").replace("` | ", "="))
                .containsExactlyInAnyOrderElementsOf(
                        JsonPath.<List<Map<String, Object>>>read(METADATA, "$.properties[*]").stream()
                                .filter(key -> key.containsKey("defaultValue"))
                                .map(key -> key.get("name") + "=" + key.get("defaultValue"))
                                .toList());
    }

    private static List<String> examples(String language) throws IOException {
        List<String> examples = new ArrayList<>();
        for (Path page : pages()) {
            examples.addAll(find("(?s)```" + language + "\n(.*?)```", page));
        }
        return examples;
    }

    private static List<String> find(String pattern, Path page) throws IOException {
        return Pattern.compile(pattern)
                .matcher(Files.readString(page))
                .results()
                .map(match -> match.group(1))
                .toList();
    }
}
