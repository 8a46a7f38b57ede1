package dev.circuitbreaker.spring.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.sun.net.httpserver.HttpServer;
import dev.circuitbreaker.core.CircuitBreakerException;
import dev.circuitbreaker.spring.testing.App;
import dev.circuitbreaker.spring.testing.RunningClock;
import dev.circuitbreaker.testsupport.Replica;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.http.HttpClient;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.core.io.InputStreamResource;
import org.springframework.http.HttpMethod;
import org.springframework.http.client.JdkClientHttpRequestFactory;
import org.springframework.http.client.ReactorClientHttpRequestFactory;
import org.springframework.http.client.SimpleClientHttpRequestFactory;
import org.springframework.http.client.reactive.ReactorClientHttpConnector;
import org.springframework.web.client.RestClient;
import org.springframework.web.reactive.function.client.ClientRequest;
import org.springframework.web.reactive.function.client.WebClient;

/** What {@code http-clients.retry} sends again, and what it must not. */
@ParameterizedClass
@ValueSource(strings = {"simple", "jdk", "netty", "WebClient"})
class RequestRetriesTest {
    @Parameter
    String kind;

    @AutoClose
    private final App app = new App(
            WebApplicationType.NONE,
            List.of(),
            "circuit-breaker.http-clients.enabled=true",
            "circuit-breaker.http-clients.retry=true");

    private final RunningClock time = new RunningClock(app);

    private final List<String> received = new CopyOnWriteArrayList<>();
    private final Replica dead = new Replica();
    private HttpServer server;

    /** It answers with the status in the path once, and then with 200. */
    @BeforeEach
    void start() throws IOException {
        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        dead.close();
        server.createContext("/", exchange -> {
            received.add(new String(exchange.getRequestBody().readAllBytes(), StandardCharsets.UTF_8)
                    + exchange.getRequestHeaders().getOrDefault("Token", List.of()));
            exchange.getResponseHeaders().add("Location", "http://" + dead.host());
            exchange.sendResponseHeaders(
                    received.size() > 1
                            ? 200
                            : Integer.parseInt(
                                    exchange.getRequestURI().getPath().substring(1)),
                    -1);
            exchange.close();
        });
        server.start();
    }

    @AfterEach
    void stop() {
        time.close();
        server.stop(0);
    }

    private String url(int status) {
        return "http://127.0.0.1:" + server.getAddress().getPort() + "/" + status;
    }

    private void send(HttpMethod method, String url, Object body, boolean withToken) {
        AtomicInteger tokens = new AtomicInteger();
        if (kind.equals("WebClient")) {
            WebClient.Builder builder = app.bean(WebClient.Builder.class)
                    .clientConnector(new ReactorClientHttpConnector(
                            reactor.netty.http.client.HttpClient.newConnection().followRedirect(true)));
            if (withToken) {
                builder.filter((request, next) -> next.exchange(ClientRequest.from(request)
                        .header("Token", "t" + tokens.incrementAndGet())
                        .build()));
            }
            builder.build()
                    .method(method)
                    .uri(url)
                    .bodyValue(body)
                    .retrieve()
                    .toBodilessEntity()
                    .block();
            return;
        }
        RestClient.Builder builder = app.bean(RestClient.Builder.class)
                .requestFactory(
                        switch (kind) {
                            case "simple" -> new SimpleClientHttpRequestFactory();
                            case "jdk" ->
                                new JdkClientHttpRequestFactory(HttpClient.newBuilder()
                                        .followRedirects(HttpClient.Redirect.ALWAYS)
                                        .build());
                            default ->
                                new ReactorClientHttpRequestFactory(reactor.netty.http.client.HttpClient.newConnection()
                                        .followRedirect(true));
                        });
        if (withToken) {
            builder.requestInterceptor((request, bytes, next) -> {
                request.getHeaders().add("Token", "t" + tokens.incrementAndGet());
                return next.execute(request, bytes);
            });
        }
        builder.build().method(method).uri(url).body(body).retrieve().toBodilessEntity();
    }

    private long retries() {
        return app.breaker("http").snapshot().retries();
    }

    @Test
    void aPutIsSentAgainWhole() {
        send(HttpMethod.PUT, url(500), "order", false);
        assertThat(received).containsExactly("order[]", "order[]");
    }

    @Test
    void eachTryPassesTheInterceptorsOnce() {
        send(HttpMethod.PUT, url(503), "order", true);
        assertThat(received).containsExactly("order[t1]", "order[t2]");
    }

    @Test
    void aPostThatWasReceivedIsNotSentAgain() {
        assertThatThrownBy(() -> send(HttpMethod.POST, url(503), "order", false))
                .hasMessageContaining("503");
        assertThat(received).hasSize(1);
    }

    @Test
    void aPostThatGotNoConnectionIsTriedAgain() {
        assertThatThrownBy(() -> send(HttpMethod.POST, "http://" + dead.host(), "order", false))
                .isNotInstanceOf(CircuitBreakerException.class);
        assertThat(retries()).isEqualTo(2);
    }

    @Test
    void aPostThatWasRedirectedToADeadHostHasHadAConnection() {
        for (String body : List.of("order", "")) {
            received.clear();
            // One client follows no redirect of a POST, so the outcome differs.
            var unused = catchThrowable(() -> send(HttpMethod.POST, url(303), body, false));
            assertThat(received).hasSize(1);
        }
        assertThat(retries()).isZero();
    }

    @Test
    void aSourceThatCanBeReadOnceIsNeverSentAgainEmpty() {
        send(HttpMethod.PUT, url(500), Map.of("items", List.of(1, 2).iterator()), false);
        assertThat(received).containsExactly("{\"items\":[1,2]}[]", "{\"items\":[1,2]}[]");

        received.clear();
        var large = new InputStreamResource(new ByteArrayInputStream(new byte[2 << 20]));
        assertThatThrownBy(() -> send(HttpMethod.PUT, url(500), large, false)).hasMessageContaining("500");
        assertThat(received).hasSize(1);
    }
}
