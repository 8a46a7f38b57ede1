package dev.circuitbreaker.spring.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;

import dev.circuitbreaker.core.CircuitBreakerRegistry;
import dev.circuitbreaker.spring.CircuitProtected;
import dev.circuitbreaker.spring.testing.Backend;
import java.io.File;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;

/** Runs a small application in a JVM of its own, since only that shows what a really absent class does. */
class ClassPathTest {
    private static final List<String> CLASS_PATH =
            List.of(System.getProperty("java.class.path").split(File.pathSeparator));
    private static final String BOOT_ALONE =
            "(circuit-breaker.*|classes|test-classes|snakeyaml.*|(commons-)?log.*|slf4j.*|jul-to.*|micrometer-(observation|commons).*"
                    + "|spring-(boot|boot-autoconfigure|core|jcl|context|beans|aop|expression)-\\d.*)";

    @EnableAutoConfiguration
    static class Minimal {
        @CircuitProtected(name = "minimal", fallbackMethod = "spare")
        public String call() {
            throw new IllegalStateException();
        }

        String spare(Exception e) {
            return "answered by the fallback";
        }

        @CircuitProtected("plain-http")
        public HttpResponse<Void> get(String url) throws Exception {
            return HttpClient.newHttpClient()
                    .send(HttpRequest.newBuilder(URI.create(url)).build(), HttpResponse.BodyHandlers.discarding());
        }

        public static void main(String[] args) throws Exception {
            try (ConfigurableApplicationContext context = SpringApplication.run(Minimal.class, args);
                    Backend backend = new Backend()) {
                context.getBean(Minimal.class).get(backend.url(503));
                System.out.println("failures: "
                        + context.getBean(CircuitBreakerRegistry.class)
                                .get("plain-http")
                                .snapshot()
                                .failures());
                System.out.println(context.getBean(Minimal.class).call());
            }
        }
    }

    private static String run(Stream<String> classPath, String... arguments) throws Exception {
        List<String> command = new ArrayList<>(List.of(
                ProcessHandle.current().info().command().orElseThrow(),
                "-XX:TieredStopAtLevel=1",
                "-cp",
                classPath.collect(Collectors.joining(File.pathSeparator)),
                Minimal.class.getName()));
        command.addAll(List.of(arguments));
        Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
        String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        assertThat(process.waitFor()).as(output).isZero();
        return output;
    }

    @Test
    void worksWithNothingButBoot() throws Exception {
        assertThat(run(CLASS_PATH.stream()
                        .filter(entry -> new File(entry).getName().matches(BOOT_ALONE))))
                .contains("answered by the fallback", "failures: 1")
                .doesNotContainPattern("WARN(?!.*used a fallback)");
    }

    @Test
    void takesAnotherIdBesideResilience4j() throws Exception {
        Stream<String> both = Stream.concat(
                CLASS_PATH.stream(), Stream.of(Files.readString(Path.of("target/resilience4j.classpath"))));
        assertThat(run(
                        both,
                        "--server.port=0",
                        "--server.address=127.0.0.1",
                        "--management.endpoints.web.exposure.include=circuitbreakers,circuitprotected"))
                .contains(
                        "takes the id 'circuitprotected'",
                        "management.endpoint.circuitprotected.access",
                        "Exposing 2 endpoints",
                        "answered by the fallback");
    }
}
