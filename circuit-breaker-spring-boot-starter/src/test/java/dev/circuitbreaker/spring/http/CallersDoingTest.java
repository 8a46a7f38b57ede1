package dev.circuitbreaker.spring.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.spring.CircuitProtected;
import dev.circuitbreaker.spring.testing.App;
import dev.circuitbreaker.spring.testing.Contexts;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletionException;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.http.HttpStatus;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.util.ClassUtils;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.client.HttpClientErrorException;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** What is the caller's doing never counts against the service. */
class CallersDoingTest extends Contexts {
    @RestController
    @CircuitProtected("files")
    static class Blocking {
        @PostMapping("/download")
        public void download(OutputStream out) throws IOException {
            for (int i = 0; i < 100_000; i++) {
                out.write(new byte[8192]);
            }
        }

        @PostMapping("/upload")
        public void upload(InputStream in, OutputStream out) throws IOException {
            out.flush();
            in.readAllBytes();
        }
    }

    @RestController
    @CircuitProtected("files")
    static class Reactive {
        @PostMapping("/download")
        public Mono<Void> download(ServerHttpResponse response) {
            return response.writeWith(
                    Flux.range(0, 100_000).map(i -> response.bufferFactory().wrap(new byte[8192])));
        }

        @PostMapping(path = "/upload", produces = "text/event-stream")
        public Flux<String> upload(@RequestBody Flux<String> lines) {
            return lines.startWith("go on");
        }
    }

    @ParameterizedTest
    @CsvSource({"MVC,", "MVC,java.io.IOException", "WebFlux,", "Netty,"})
    void visitorsWhoHangUpDoNotOpenTheBreaker(String server, String recorded) throws IOException {
        List<Class<?>> beans = switch (server) {
            case "MVC" -> List.of(Blocking.class);
            case "WebFlux" -> List.of(Reactive.class);
            default -> List.of(Reactive.class, netty());
        };
        try (App app = new App(
                server.equals("MVC") ? WebApplicationType.SERVLET : WebApplicationType.REACTIVE,
                beans,
                "circuit-breaker.defaults.record-exceptions=" + (recorded == null ? "" : recorded))) {
            for (int i = 0; i < 5; i++) {
                hangUp(app, "/download", 0);
                hangUp(app, "/upload", 1000);
            }
            CircuitBreaker files = app.breaker("files");
            await().atMost(Duration.ofSeconds(30))
                    .until(() -> counts(files).stream().mapToLong(n -> n).sum()
                                    + files.snapshot().rejected()
                            == 10);
            assertThat(files.snapshot().failures())
                    .as(files.snapshot().lastFailure().toString())
                    .isZero();
            assertThat(files.getState()).isEqualTo(CircuitState.CLOSED);
        }
    }

    /** Boot prefers Tomcat, and has this factory in another package on each line. */
    private static Class<?> netty() {
        return Stream.of("web.embedded.netty", "reactor.netty")
                .map(place -> "org.springframework.boot." + place + ".NettyReactiveWebServerFactory")
                .filter(name -> ClassUtils.isPresent(name, null))
                .map(name -> ClassUtils.resolveClassName(name, null))
                .findFirst()
                .orElseThrow();
    }

    private static void hangUp(App app, String path, int promised) throws IOException {
        try (Socket socket = new Socket(
                InetAddress.getLoopbackAddress(), URI.create(app.url("")).getPort())) {
            socket.getOutputStream()
                    .write(("POST " + path
                                    + " HTTP/1.1\r\nHost: localhost\r\nContent-Type: text/plain\r\nContent-Length: "
                                    + promised + "\r\n\r\n")
                            .getBytes(UTF_8));
            assertThat(socket.getInputStream().read()).isPositive();
        }
    }

    @ResponseStatus(HttpStatus.NOT_FOUND)
    static class NoSuchOrder extends RuntimeException {}

    static class Archived extends NoSuchOrder {}

    @ResponseStatus(code = HttpStatus.TOO_MANY_REQUESTS)
    static class OverQuota extends RuntimeException {
        OverQuota(Throwable cause) {
            super(cause);
        }
    }

    @ResponseStatus(HttpStatus.BAD_GATEWAY)
    static class Down extends RuntimeException {}

    @Test
    void anExceptionThatIsMarkedAsA4xxIsNoFailure() {
        runner.run(context -> {
            CircuitBreaker orders = registry(context).get("orders");
            throwAll(
                    orders,
                    new NoSuchOrder(),
                    new NoSuchOrder(),
                    new Archived(),
                    new CompletionException(new NoSuchOrder()),
                    new OverQuota(null));
            assertThat(counts(orders)).containsExactly(5L, 0L, 0L);
            throwAll(
                    orders,
                    new Down(),
                    new OverQuota(new HttpClientErrorException(HttpStatus.TOO_MANY_REQUESTS)),
                    new UncheckedIOException(new IOException("Broken pipe")));
            assertThat(counts(orders)).containsExactly(5L, 3L, 0L);
        });
    }

    private static void throwAll(CircuitBreaker breaker, RuntimeException... all) {
        Stream.of(all)
                .forEach(thrown -> assertThatThrownBy(() -> breaker.run(() -> {
                            throw thrown;
                        }))
                        .isSameAs(thrown));
    }
}
