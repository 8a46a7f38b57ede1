package dev.circuitbreaker.spring.actuate;

import static dev.circuitbreaker.spring.testing.App.ENDPOINT;
import static dev.circuitbreaker.spring.testing.App.json;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.spring.testing.App;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;

/** A command does exactly what was asked, or nothing. */
class CommandFieldsTest {
    private static final String ONE = ENDPOINT + "/payments";

    @RestController
    static class Uploads {
        @PostMapping("/circuitbreakers/upload")
        public String upload(@RequestBody String body) {
            return "got " + body.length();
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"SERVLET", "REACTIVE"})
    void aCommandIsCheckedBeforeItIsApplied(WebApplicationType type) {
        try (App app = new App(type, List.of(Uploads.class), App.EXPOSED, App.WRITABLE)) {
            CircuitBreaker breaker = app.breaker("payments");
            String here = (String) json(app.get(ENDPOINT), "$.instance");
            assertThat(here).endsWith(":" + URI.create(app.url("")).getPort());
            assertThat(json(app.get(ONE), "$.instance")).isEqualTo(here);
            assertThat(json(app.get(ENDPOINT + "/nobody"), "$.instance")).isEqualTo(here);

            for (String misspelt : List.of("duraton", "Duration", "druation", "durations")) {
                assertRefused(app, "'" + misspelt + "': '10m'", 400, misspelt, "'duration'");
            }
            assertRefused(app, "'duration': '31d'", 400, "31d");
            assertRefused(app, "'duration': '10 min'", 400, "followed at once by s, m, h or d");
            for (String key : List.of("key", "Key", "keys")) {
                assertRefused(app, "'" + key + "': 'pay.example.com:443'", 400, "all the keys", "hosts", "tenant");
            }
            assertThat(app.post(ONE + "?key=acme", "{'state': 'open'}").statusCode())
                    .isEqualTo(400);
            assertRefused(app, "'duration': '1h30'", 400, "1h30m");
            assertRefused(app, "'reason': '" + "x".repeat(624) + "'", 400, "500");
            assertRefused(app, "'instance': 'another'", 409, here);
            for (int size = 65_536; size < 300_000; size += 9_973) {
                assertRefused(app, "'ticket': '" + "x".repeat(size) + "'", 413, "64 KB", here);
            }
            // With no length given, it is cut off as it arrives.
            byte[] large = ("{\"state\": \"open\"" + " ".repeat(70_000) + "}").getBytes(UTF_8);
            var chunked = HttpRequest.newBuilder(URI.create(app.url(ONE)))
                    .POST(HttpRequest.BodyPublishers.ofInputStream(() -> new ByteArrayInputStream(large)));
            assertThat(App.send(chunked, "Content-Type", "application/json").statusCode())
                    .isEqualTo(413);
            assertThat(breaker.snapshot().history()).isEmpty();
            assertThat(app.post("/circuitbreakers/upload", "x".repeat(70_000)).body())
                    .contains("got 70000");

            HttpResponse<String> held = app.post(ONE, "{'state': 'open', 'ticket': 'A-1', 'instance': '" + here + "'}");
            assertThat(json(held, "$.warning")).asString().contains("[ticket]");
            assertThat(json(held, "$.holdScope")).isEqualTo("instance");
            assertThat(json(held, "$.notClosedSince")).isEqualTo(json(held, "$.since"));
            assertThat(app.post(ONE, "{'state': 'closed'}").body())
                    .doesNotContain("warning", "holdScope", "notClosedSince");
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"SERVLET", "REACTIVE"})
    void onlyThePathNamesTheBreaker(WebApplicationType type) {
        try (App app = new App(type, List.of(), App.EXPOSED, App.WRITABLE)) {
            CircuitBreaker payments = app.breaker("payments");
            CircuitBreaker stock = app.breaker("stock");
            String another = "{'state': 'open', 'breakerToForce': 'payments'}";
            for (String path : List.of(
                    ENDPOINT + "/nobody",
                    ENDPOINT + "/nobody;a=b",
                    ENDPOINT + "/n%6Fbody",
                    "/actuator/circuit%62reakers/nobody",
                    ENDPOINT + "/nobody/",
                    ENDPOINT + "/a%2Fb")) {
                assertThat(List.of(
                                post(app, path, another),
                                post(app, path + "?breakerToForce=payments", "{'state': 'open'}"),
                                app.get(path + "?breakerToShow=payments")))
                        .as(path)
                        .allSatisfy(answer -> assertThat(answer.statusCode()).isIn(400, 404));
            }
            assertThat(post(app, ENDPOINT + "/stock", another).statusCode()).isEqualTo(400);
            assertThat(List.of(payments, stock))
                    .allSatisfy(
                            breaker -> assertThat(breaker.snapshot().history()).isEmpty());
            app.breaker("caf\u00e9 100%");
            assertThat(json(app.post(ENDPOINT + "/caf%C3%A9%20100%25", "{'state': 'open'}"), "$.state"))
                    .isEqualTo("OPEN");
        }
    }

    @ParameterizedTest
    @CsvSource({"1h30m, 5400", "9m 58s, 598", "1d 2H, 93600", "90, 90", "PT10M, 600", "' 10m ', 600"})
    void durationsAreReadAsThePageWritesThem(String written, long seconds) {
        assertThat(Commands.parse("open", written, null, null).duration()).hasSeconds(seconds);
    }

    @Test
    void theListHasTheLastFiveMinutesOnRequest() {
        try (App app = new App(
                WebApplicationType.SERVLET, List.of(), App.EXPOSED, "circuit-breaker.fleet.instance-name=shop-1")) {
            RecentCalls recent = app.bean(BreakersEndpoint.class).recentCalls();
            recent.stop();
            app.breaker("idle");
            app.breaker("payments").execute(() -> "ok");
            recent.endStep();
            app.breaker("payments").tryAcquire().failure(new IOException());
            recent.endStep();

            HttpResponse<String> list = app.get(ENDPOINT + "?recent=true");
            assertThat(json(list, "$.instance")).isEqualTo("shop-1");
            assertThat(json(list, "$.readOnly")).isEqualTo(true);
            assertThat(json(list, "$.mayForce")).isEqualTo(false);
            assertThat(json(list, "$..recent.success[-2:]")).isEqualTo(List.of(1, 0));
            assertThat(json(list, "$..recent.failure[-2:]")).isEqualTo(List.of(0, 1));
            assertThat(app.get(ENDPOINT).body()).doesNotContain("\"recent\"");

            IntStream.range(0, 59).forEach(step -> recent.endStep());
            assertThat(recent.of("payments").failure()).hasSize(60).startsWith(1L);
            recent.endStep();
            assertThat(recent.of("payments")).isNull();
        }
    }

    /** Uses a new connection, since a server may close one whose body it has not read. */
    private static HttpResponse<String> post(App app, String path, String json) {
        var request = HttpRequest.newBuilder(URI.create(app.url(path)))
                .version(HttpClient.Version.HTTP_1_1)
                .header("Content-Type", "application/json")
                .POST(HttpRequest.BodyPublishers.ofString(json.replace('\'', '"')));
        return HttpClient.newHttpClient()
                .sendAsync(request.build(), HttpResponse.BodyHandlers.ofString())
                .join();
    }

    private static void assertRefused(App app, String field, int status, String... words) {
        HttpResponse<String> answer = app.post(ONE, "{'state': 'open', " + field + "}");
        assertThat(answer.statusCode()).isEqualTo(status);
        assertThat(answer.body()).contains(words);
    }
}
