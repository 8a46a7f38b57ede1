package dev.circuitbreaker.spring.testing;

import com.jayway.jsonpath.JsonPath;
import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerRegistry;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;

/** A real Boot application on a free loopback port, with a fake clock. */
public final class App implements AutoCloseable {
    public static final String EXPOSED = "management.endpoints.web.exposure.include=*";
    public static final String WRITABLE = "management.endpoint.circuitbreakers.access=unrestricted";
    /** Gateway takes the gRPC API on the class path as a wish for its gRPC filter, which needs more. */
    public static final String NO_GRPC = "spring.cloud.gateway.server.webflux.filter.json-to-grpc.enabled=false";

    public static final String ENDPOINT = "/actuator/circuitbreakers";

    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    public final FakeTicker clock = new FakeTicker();
    public final ConfigurableApplicationContext context;

    @EnableAutoConfiguration
    static class Automatic {}

    public App(WebApplicationType type, List<Class<?>> beans, String... properties) {
        context = new SpringApplicationBuilder(Automatic.class)
                .sources(beans.toArray(Class<?>[]::new))
                .web(type)
                .properties(
                        "server.port=0",
                        "server.address=127.0.0.1",
                        "server.shutdown=immediate",
                        "spring.main.banner-mode=off",
                        "spring.reactor.netty.shutdown-quiet-period=0")
                .properties(properties)
                .initializers(starting -> starting.getBeanFactory().registerSingleton("ticker", clock))
                .run();
    }

    public <T> T bean(Class<T> type) {
        return context.getBean(type);
    }

    public CircuitBreaker breaker(String name) {
        return bean(CircuitBreakerRegistry.class).get(name);
    }

    public String url(String path) {
        return "http://127.0.0.1:" + context.getEnvironment().getProperty("local.server.port") + path;
    }

    public HttpResponse<String> get(String path, String... headers) {
        return send(HttpRequest.newBuilder(URI.create(url(path))), headers);
    }

    public HttpResponse<String> post(String path, String json, String... headers) {
        return send(
                HttpRequest.newBuilder(URI.create(url(path)))
                        .header("Content-Type", "application/json")
                        .POST(HttpRequest.BodyPublishers.ofString(json.replace('\'', '"'))),
                headers);
    }

    public static HttpResponse<String> send(HttpRequest.Builder request, String... headers) {
        for (int i = 0; i < headers.length; i += 2) {
            request.setHeader(headers[i], headers[i + 1]);
        }
        return HTTP.sendAsync(request.timeout(Duration.ofSeconds(30)).build(), HttpResponse.BodyHandlers.ofString())
                .join();
    }

    public static Object json(HttpResponse<String> response, String path) {
        return JsonPath.read(response.body(), path);
    }

    @Override
    public void close() {
        context.close();
    }
}
