package dev.circuitbreaker.sample;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.circuitbreaker.testsupport.Browser;
import dev.circuitbreaker.testsupport.Programs;
import dev.circuitbreaker.testsupport.Redis;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("programs")
class FleetDashboardTest {
    private static final String PAYMENTS = "/actuator/circuitbreakers/payment-gateway";

    /** The second instance is a process of its own, whose wall clock is an hour ahead. */
    @Test
    void aHoldShowsOnAnotherInstanceWhateverItsClockAndBothOutliveRedis() throws IOException {
        String faketime = Programs.require("faketime");
        int port = Programs.freePort();
        try (Redis redis = new Redis().start();
                Browser browser = Browser.chromium();
                Shop shop = new Shop("--spring.profiles.active=fleet", "--spring.data.redis.port=" + redis.port)) {
            await().until(() -> shop.send(
                            "POST", PAYMENTS, "{\"state\": \"open\", \"duration\": \"10m\", \"reason\": \"upgrade\"}")
                    .body()
                    .contains("\"scope\":\"fleet\""));
            ProcessBuilder second = new ProcessBuilder(
                    faketime,
                    "-m",
                    "--exclude-monotonic",
                    "-f",
                    "+1h",
                    Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                    "-XX:TieredStopAtLevel=1",
                    "-cp",
                    System.getProperty("java.class.path"),
                    ShopApplication.class.getName(),
                    "--spring.profiles.active=fleet",
                    "--spring.data.redis.port=" + redis.port,
                    "--server.port=" + port);
            // Without this, the JVM's timed waits return at once.
            second.environment().put("FAKETIME_FORCE_MONOTONIC_FIX", "0");
            Path log = Path.of("target", "second-instance.log");
            Process other = second.redirectErrorStream(true)
                    .redirectOutput(log.toFile())
                    .start();
            try {
                await().atMost(Duration.ofSeconds(90))
                        .until(() -> Files.readString(log).contains("Started ShopApplication"));
                browser.open("http://127.0.0.1:" + port + "/actuator/circuitbreakers");
                browser.awaitText("article .reason", "upgrade");
                browser.awaitText("article .timing", "hold ends in 9m");
                browser.awaitText("article .notes", "Fleet: 2 open (2 held)");
                await().until(() ->
                        browser.text("article .timing").matches("Held since .* \\((\\dm )?[1-9]\\d?s\\).*"));
                browser.find("article summary").click();
                browser.awaitText("article .detail", "this one");
                browser.screenshot("fleet");

                browser.find("article button[data-state=closed]").click();
                browser.find("#ask-send").click();
                await().until(() -> shop.breaker("payment-gateway", "state").equals("CLOSED"));

                redis.close();
                browser.awaitText("#no-redis", "cannot use Redis");
                assertThat(shop.pay(5).statusCode()).isEqualTo(200);
            } finally {
                other.descendants().forEach(ProcessHandle::destroyForcibly);
                other.destroyForcibly();
            }
        }
    }
}
