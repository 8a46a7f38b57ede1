package dev.circuitbreaker.spring.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpServer;
import dev.circuitbreaker.core.CircuitBreakerException;
import dev.circuitbreaker.spring.testing.App;
import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.context.annotation.Bean;
import org.springframework.web.client.RestClient;

/** What needs a JVM of its own: a small heap, and Apache's client on the class path, where Boot prefers it. */
class OwnJvmTest {
    private static final long UPLOAD = 300L << 20;

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void uploadsStreamAndNothingSleepsOrRetriesBeneathUs(boolean apache) throws Exception {
        String path =
                System.getProperty("java.class.path") + (apache ? File.pathSeparator + "target/apache-client/*" : "");
        Process child = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-Xmx128m",
                        "-XX:TieredStopAtLevel=1",
                        "-cp",
                        path,
                        OwnJvmTest.class.getName())
                .redirectErrorStream(true)
                .start();
        String output = new String(child.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        assertThat(child.waitFor()).as(output).isZero();
        assertThat(output.contains("Apache-HttpClient")).as(output).isEqualTo(apache);
    }

    static class ByHand {
        @Bean
        RestClient.Builder builder() {
            return RestClient.builder();
        }
    }

    public static void main(String[] arguments) {
        try {
            check(List.of());
            check(List.of(ByHand.class));
            for (String noRetries : List.of("mode=observe", "max-attempts=1")) {
                assertThat(withRedirectAnd503("circuit-breaker.defaults." + noRetries))
                        .isEqualTo(withRedirectAnd503("circuit-breaker.enabled=false"));
            }
        } catch (Throwable failed) {
            System.out.println(org.assertj.core.util.Throwables.getStackTrace(failed));
            System.exit(1);
        }
        System.exit(0);
    }

    /** Returns the requests that the server gets for a POST with no body that is redirected, and for a GET that fails. */
    private static List<String> withRedirectAnd503(String setting) throws IOException {
        List<String> received = new CopyOnWriteArrayList<>();
        HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/", exchange -> {
            received.add(exchange.getRequestMethod() + exchange.getRequestURI());
            exchange.getResponseHeaders().add("Location", "/200");
            exchange.sendResponseHeaders(
                    Integer.parseInt(exchange.getRequestURI().getPath().substring(1)), -1);
            exchange.close();
        });
        server.start();
        String url = "http://127.0.0.1:" + server.getAddress().getPort() + "/";
        try (App app = new App(
                WebApplicationType.NONE,
                List.of(),
                "circuit-breaker.http-clients.enabled=true",
                "circuit-breaker.http-clients.retry=true",
                setting)) {
            RestClient client = app.bean(RestClient.Builder.class).build();
            client.post().uri(url + 303).retrieve().toBodilessEntity();
            assertThatThrownBy(client.get().uri(url + 503).retrieve()::toBodilessEntity)
                    .hasMessageContaining("503");
        }
        return received;
    }

    private static void check(List<Class<?>> beans) throws IOException {
        List<Long> received = new CopyOnWriteArrayList<>();
        HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/", exchange -> {
            System.out.println(exchange.getRequestHeaders().getFirst("User-Agent"));
            received.add(exchange.getRequestBody().transferTo(OutputStream.nullOutputStream()));
            int status = Integer.parseInt(exchange.getRequestURI().getPath().substring(1));
            if (status == 429) {
                exchange.getResponseHeaders().add("Retry-After", "300");
            }
            exchange.sendResponseHeaders(status, -1);
            exchange.close();
        });
        server.start();
        String url = "http://127.0.0.1:" + server.getAddress().getPort() + "/";
        try (App app = new App(
                WebApplicationType.NONE,
                beans,
                "circuit-breaker.http-clients.enabled=true",
                "circuit-breaker.http-clients.retry=true",
                "circuit-breaker.defaults.failure-threshold=2")) {
            RestClient client = app.bean(RestClient.Builder.class).build();
            client.post()
                    .uri(url + 200)
                    .body(out -> {
                        byte[] part = new byte[1 << 16];
                        for (long sent = 0; sent < UPLOAD; sent += part.length) {
                            out.write(part);
                        }
                    })
                    .retrieve()
                    .toBodilessEntity();
            assertThat(received).containsExactly(UPLOAD);

            for (int status : List.of(503, 429)) {
                received.clear();
                var answer = CompletableFuture.supplyAsync(
                        () -> client.get().uri(url + status).retrieve().toBodilessEntity());
                assertThat(answer)
                        .failsWithin(Duration.ofSeconds(20))
                        .withThrowableThat()
                        .withMessageContaining("" + status);
                assertThat(received).hasSize(status == 503 ? 3 : 1);
            }
            assertThatThrownBy(() -> client.get().uri(url + 200).retrieve().toBodilessEntity())
                    .isInstanceOfSatisfying(
                            CircuitBreakerException.class,
                            refusal -> assertThat(refusal.getRetryAfter()).hasValue(Duration.ofMinutes(5)));
        }
    }
}
