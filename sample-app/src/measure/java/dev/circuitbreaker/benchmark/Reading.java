package dev.circuitbreaker.benchmark;

import dev.circuitbreaker.core.CircuitBreakerRegistry;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.util.Assert;

/** Times the endpoint's list and a Prometheus scrape over HTTP, with many names. */
public final class Reading {
    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    private Reading() {}

    @EnableAutoConfiguration
    static class Automatic {}

    public static void main(String[] arguments) throws Exception {
        System.out.println("| Library | Names | Endpoint | Scrape |\n|---|--:|--:|--:|");
        for (int names : List.of(0, 100, 10_000)) {
            for (String library : List.of("ours", "resilience4j")) {
                try (var context = new SpringApplicationBuilder(Automatic.class)
                        .properties(
                                "spring.main.banner-mode=off",
                                "logging.level.root=error",
                                "server.address=127.0.0.1",
                                "server.port=0",
                                "management.endpoints.web.exposure.include=*")
                        .run()) {
                    for (int i = 0; i < names; i++) {
                        if (library.equals("ours")) {
                            context.getBean(CircuitBreakerRegistry.class)
                                    .get("service-" + i)
                                    .run(() -> {});
                        } else {
                            context.getBean(io.github.resilience4j.circuitbreaker.CircuitBreakerRegistry.class)
                                    .circuitBreaker("service-" + i)
                                    .executeRunnable(() -> {});
                        }
                    }
                    String actuator = "http://127.0.0.1:"
                            + context.getEnvironment().getProperty("local.server.port") + "/actuator/";
                    System.out.printf(
                            Locale.ROOT,
                            "| %s | %d | %.1f ms | %.1f ms |%n",
                            library,
                            names,
                            medianMillis(actuator + (library.equals("ours") ? "circuitprotected" : "circuitbreakers")),
                            medianMillis(actuator + "prometheus"));
                }
            }
        }
    }

    /** Asks for six seconds, and takes the later half. */
    private static double medianMillis(String url) throws Exception {
        List<Long> nanos = new ArrayList<>();
        for (long began = System.nanoTime(); nanos.size() < 6 || System.nanoTime() - began < 6e9; ) {
            long start = System.nanoTime();
            int status = HTTP.send(
                            HttpRequest.newBuilder(URI.create(url))
                                    .header("Accept", "application/json, text/plain")
                                    .build(),
                            HttpResponse.BodyHandlers.discarding())
                    .statusCode();
            Assert.state(status == 200, url + " answered " + status);
            nanos.add(System.nanoTime() - start);
        }
        return nanos.stream().skip(nanos.size() / 2).sorted().toList().get(nanos.size() / 4) / 1e6;
    }
}
