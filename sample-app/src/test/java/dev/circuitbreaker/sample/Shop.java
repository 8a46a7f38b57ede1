package dev.circuitbreaker.sample;

import static org.assertj.core.api.Assertions.assertThat;

import com.jayway.jsonpath.JsonPath;
import dev.circuitbreaker.core.CircuitBreakerRegistry;
import dev.circuitbreaker.core.ManualTicker;
import dev.circuitbreaker.core.Ticker;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;

/** The running sample, with a clock that tests move, and a client for it. */
final class Shop implements AutoCloseable {
    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    private final Consumer<Duration> clock;
    private final ConfigurableApplicationContext context;

    /** Wraps a shop that a test's context runs. */
    Shop(ConfigurableApplicationContext context, ManualTicker ticker) {
        this.context = context;
        this.clock = ticker::advance;
    }

    /** Starts a shop of its own, whose call timeouts run in real time. */
    Shop(String... arguments) {
        AtomicLong nanos = new AtomicLong();
        clock = duration -> nanos.addAndGet(duration.toNanos());
        Ticker ticker = nanos::get;
        context = new SpringApplicationBuilder(ShopApplication.class)
                .initializers(starting -> starting.getBeanFactory().registerSingleton("ticker", ticker))
                .run(Stream.concat(Stream.of("--server.port=0", "--server.shutdown=immediate"), Stream.of(arguments))
                        .toArray(String[]::new));
    }

    void advance(Duration duration) {
        clock.accept(duration);
    }

    CircuitBreakerRegistry registry() {
        return context.getBean(CircuitBreakerRegistry.class);
    }

    int port() {
        return context.getEnvironment().getRequiredProperty("local.server.port", Integer.class);
    }

    String url(String path) {
        return "http://127.0.0.1:" + port() + path;
    }

    CompletableFuture<HttpResponse<String>> start(String method, String path, String body) {
        return HTTP.sendAsync(
                HttpRequest.newBuilder(URI.create(url(path)))
                        .header("Content-Type", "application/json")
                        .method(method, HttpRequest.BodyPublishers.ofString(body))
                        .build(),
                HttpResponse.BodyHandlers.ofString());
    }

    HttpResponse<String> send(String method, String path, String body) {
        return start(method, path, body).join();
    }

    HttpResponse<String> get(String path) {
        return send("GET", path, "");
    }

    HttpResponse<String> pay(long amount) {
        return send("POST", "/payments", "{\"orderId\": \"o-1\", \"amount\": " + amount + "}");
    }

    void gateway(String mood) {
        assertThat(send("PUT", "/gateway/" + mood, "").statusCode()).isEqualTo(200);
    }

    Object breaker(String name, String field) {
        return JsonPath.read(get("/actuator/circuitbreakers/" + name).body(), field);
    }

    @Override
    public void close() {
        context.close();
    }
}
