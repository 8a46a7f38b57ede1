package dev.circuitbreaker.sample;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.jayway.jsonpath.JsonPath;
import dev.circuitbreaker.testsupport.Programs;
import java.io.InputStream;
import java.net.URI;
import java.net.URL;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The files under {@code docs/monitoring}, against a real Prometheus. */
class MonitoringTest {
    private static final Path FILES = Path.of("../docs/monitoring");

    @Test
    void theAlertRulesPassTheirTests() throws Exception {
        Process check = new ProcessBuilder(
                        Programs.require("promtool"),
                        "test",
                        "rules",
                        FILES.resolve("alerts-test.yml").toString())
                .redirectErrorStream(true)
                .start();
        String output = new String(check.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        assertThat(check.waitFor()).as(output).isZero();
    }

    @Test
    void everyGrafanaQueryFindsTheSamplesMeters(@TempDir Path data) throws Exception {
        String program = Programs.require("prometheus");
        List<String> queries = JsonPath.read(FILES.resolve("grafana.json").toFile(), "$..expr");
        try (Shop shop = new Shop()) {
            // The timer of observed calls exists only after one.
            assertThat(shop.pay(1999).statusCode()).isEqualTo(200);
            Path config = Files.writeString(
                    data.resolve("prometheus.yml"),
                    "scrape_configs: [{job_name: shop, scrape_interval: 1s, metrics_path: /actuator/prometheus, static_configs: [{targets: ['127.0.0.1:"
                            + shop.port() + "']}]}]");
            String address = "127.0.0.1:" + Programs.freePort();
            Process prometheus = new ProcessBuilder(
                            program,
                            "--config.file=" + config,
                            "--storage.tsdb.path=" + data,
                            "--web.listen-address=" + address)
                    .redirectErrorStream(true)
                    .redirectOutput(data.resolve("log").toFile())
                    .start();
            try {
                assertThat(queries).hasSizeGreaterThan(5).allSatisfy(query -> {
                    String filled =
                            query.replace("$name", ".*").replace("$job", "shop").replace("$__rate_interval", "1m");
                    URL url = URI.create("http://" + address + "/api/v1/query?query="
                                    + URLEncoder.encode(filled, StandardCharsets.UTF_8))
                            .toURL();
                    await(query)
                            .atMost(Duration.ofMinutes(1))
                            .ignoreExceptions()
                            .until(() -> {
                                try (InputStream answer = url.openStream()) {
                                    return !JsonPath.<List<?>>read(answer, "$.data.result")
                                            .isEmpty();
                                }
                            });
                });
            } finally {
                prometheus.destroyForcibly().waitFor();
            }
        }
    }
}
