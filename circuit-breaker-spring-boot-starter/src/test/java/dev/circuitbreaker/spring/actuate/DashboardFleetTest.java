package dev.circuitbreaker.spring.actuate;

import static org.assertj.core.api.Assertions.assertThat;

import dev.circuitbreaker.spring.testing.App;
import dev.circuitbreaker.testsupport.Browser;
import dev.circuitbreaker.testsupport.Nginx;
import dev.circuitbreaker.testsupport.Redis;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.WebApplicationType;

class DashboardFleetTest extends BrowserTests {
    private static App instance(String name, Redis redis) {
        App app = new App(
                WebApplicationType.REACTIVE,
                List.of(),
                App.EXPOSED,
                App.WRITABLE,
                "test.with=redis",
                "spring.data.redis.host=127.0.0.1",
                "spring.data.redis.port=" + redis.port,
                "circuit-breaker.fleet.name=shop",
                "circuit-breaker.fleet.instance-name=" + name);
        app.breaker("payments");
        return app;
    }

    @InEachBrowser
    void showsWhereAHoldAppliesAndWhatOtherInstancesDo(Browser browser, @TempDir Path folder) throws IOException {
        try (Redis redis = new Redis().start();
                App a = instance("a", redis);
                App b = instance("b", redis);
                Nginx nginx =
                        new Nginx(folder, "location / { proxy_pass http://application; }", a.url(""), b.url(""))) {
            browser.open(nginx.url(App.ENDPOINT));
            browser.awaitText("#instances", "More than one instance");
            choose(browser, "#instance", "b");
            begin(browser, "payments", "closed");
            browser.fill("[name=duration]", "1h");
            choose(browser, "[name=scope]", "instance");
            assertThat(browser.text("[name=scope] :checked")).isEqualTo("Only b");
            send(browser);
            browser.awaitText(".notes", "A hold on this instance only");
            assertThat(Stream.of(a, b)
                            .map(app -> app.breaker("payments").snapshot().forced()))
                    .containsExactly(false, true);

            choose(browser, "#instance", "a");
            choose(browser, "#condition", "held");
            browser.awaitText("[data-attention=true] .state", "CLOSED HERE");
            browser.awaitText(".notes", "Fleet: 2 closed (1 held)");
            b.breaker("payments").forceClose();
            trip(b.breaker("payments"));
            choose(browser, "#condition", "open");
            browser.awaitText("[data-attention=true] .notes", "Fleet: 1 closed, 1 open");
            browser.find("summary").click();
            browser.awaitText(".detail", "b OPEN");
            browser.screenshot("elsewhere");

            begin(browser, "payments", "open");
            send(browser);
            browser.awaitText("#notice", "for the whole fleet");
            browser.awaitText(".notes", "A hold for the whole fleet · Fleet: 2 open (2 held)");
            begin(browser, "payments", "closed");
            choose(browser, "[name=scope]", "instance");
            browser.awaitText("#ask-reach", "sets the fleet's hold aside");
        }
    }

    @InEachBrowser
    void saysWhatItCannotKnowWithoutRedis(Browser browser) {
        try (Redis redis = new Redis();
                App app = instance("a", redis)) {
            browser.open(app.url(App.ENDPOINT));
            browser.awaitText("#no-redis", "has not read the fleet's holds");
            assertThat(browser.text("#no-redis")).doesNotContain("keeps its holds");
            assertThat(browser.text("#summary")).isEqualTo("1 closed here, but the fleet's holds are not known");
            assertThat(browser.text(".notes")).isEqualTo("Fleet: not known");

            redis.start();
            browser.awaitText("#summary", "All 1 closed");
            assertThat(browser.text("#no-redis")).isEmpty();

            redis.close();
            browser.awaitText("#no-redis", "keeps its holds");
            assertThat(browser.text("#summary")).isEqualTo("1 closed on this instance");
            begin(browser, "payments", "open");
            browser.awaitText("#ask-reach", "may reach one instance only");
            send(browser);
            browser.awaitText("#ask-error", "Applied on this instance only");
            assertThat(browser.text("#ask .actions")).isEqualTo("Dismiss");
            browser.awaitText(".notes", "A hold on this instance only");
            browser.screenshot("no-redis");
        }
    }
}
