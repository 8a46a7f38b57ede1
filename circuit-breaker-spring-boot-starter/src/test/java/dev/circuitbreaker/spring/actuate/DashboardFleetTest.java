package dev.circuitbreaker.spring.actuate;

import static dev.circuitbreaker.testsupport.Browser.patiently;
import static org.assertj.core.api.Assertions.assertThat;

import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.CircuitBreakerRegistry;
import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.spring.testing.App;
import dev.circuitbreaker.testsupport.Browser;
import dev.circuitbreaker.testsupport.Nginx;
import dev.circuitbreaker.testsupport.Redis;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.WebApplicationType;

@Tag("thorough")
class DashboardFleetTest extends BrowserTests {
    private static App instance(String name, Redis redis, String... more) {
        App app = new App(
                WebApplicationType.REACTIVE,
                List.of(),
                Stream.concat(
                                Stream.of(more),
                                Stream.of(
                                        App.EXPOSED,
                                        App.WRITABLE,
                                        "test.with=redis",
                                        "spring.data.redis.host=127.0.0.1",
                                        "spring.data.redis.port=" + redis.port,
                                        "circuit-breaker.fleet.name=shop",
                                        "circuit-breaker.fleet.instance-name=" + name))
                        .toArray(String[]::new));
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
    void showsTroubleThatOnlyAnotherInstanceHas(Browser browser) {
        try (Redis redis = new Redis().start();
                App a = instance("a", redis);
                App b = instance("b", redis)) {
            browser.open(a.url(App.ENDPOINT));
            browser.awaitText("#summary", "All 1 closed");

            trip(b.bean(CircuitBreakerRegistry.class).get("payments", "pay.example.com:443"));
            trip(b.breaker("batch"));
            browser.awaitText(card("payments") + ".reason", "pay.example.com:443 are not closed on the instance b");
            browser.awaitText(card("batch") + "h2", "NOT HERE batch");
            assertThat(browser.text(card("batch") + ".reason")).isEqualTo("open on the instance b");
            assertThat(browser.text("#summary")).isEqualTo("Needing attention: 2 of 2");

            for (int i = 0; i < 6; i++) {
                fail(b.breaker("prices"));
                b.breaker("prices").acquire().success();
            }
            browser.awaitText(card("prices") + ".reason", "many calls fail on the instance b");
            a.breaker("prices");
            patiently().until(() -> !browser.text(card("prices") + "h2").contains("NOT HERE"));
            browser.find(card("prices") + "summary").click();
            browser.awaitText(card("prices") + ".detail", "b CLOSED many calls fail");

            begin(browser, "batch", "closed");
            send(browser);
            browser.awaitText("#notice", "for the whole fleet");
            patiently().until(() -> b.breaker("batch").getState() == CircuitState.CLOSED);
            assertThat(a.post(App.ENDPOINT + "/nowhere", "{'state': 'open'}").statusCode())
                    .isEqualTo(404);

            a.breaker("stock");
            b.breaker("stock")
                    .reconfigure(
                            CircuitBreakerConfig.builder().maxConcurrentCalls(1).build());
            Stream.generate(b.breaker("stock")::tryAcquire).limit(2).forEach(permit -> {});
            browser.awaitText(card("stock") + ".reason", "calls were refused in the last 30s on the instance b");
        }
    }

    @InEachBrowser
    void warnsOfAnInstanceThatAHoldHasNotReached(Browser browser, @TempDir Path folder) throws IOException {
        try (Redis redis = new Redis().start();
                Redis unreachable = new Redis();
                App a = instance("a", redis);
                App b = instance("b", unreachable);
                Nginx nginx =
                        new Nginx(folder, "location / { proxy_pass http://application; }", a.url(""), b.url(""))) {
            patiently()
                    .until(() -> a.post(App.ENDPOINT + "/payments", "{'state': 'open'}")
                            .body()
                            .contains("\"scope\":\"fleet\""));
            browser.open(nginx.url(App.ENDPOINT));
            browser.awaitText("#instances", "More than one instance");
            choose(browser, "#instance", "a");

            browser.awaitText(".others", "b is not under this hold");
            assertThat(browser.text("#no-redis")).startsWith("b cannot use Redis");
        }
    }

    @InEachBrowser
    void aHoldKeepsItsTimeOverARestartAndShowsWhileItIsSetAside(Browser browser) {
        try (Redis redis = new Redis().start()) {
            redis.cli(
                    "HSET",
                    "circuit-breaker:{shop}:commands",
                    "payments",
                    "{\"v\":1,\"seq\":1,\"at\":%d,\"state\":\"OPEN\",\"reason\":\"upgrade\"}"
                            .formatted(System.currentTimeMillis() - 7_230_000));
            try (App app = instance("a", redis)) {
                browser.open(app.url(App.ENDPOINT));
                browser.awaitText(".timing", "(2h 0m)");

                app.post(App.ENDPOINT + "/payments", "{'state': 'closed', 'scope': 'instance'}");
                browser.awaitText(".notes", "Set aside here: the fleet's hold, open with no end: upgrade");
                assertThat(browser.text("#summary")).isEqualTo("Needing attention: 1 of 1");
                begin(browser, "payments", "open");
                choose(browser, "[name=scope]", "instance");
                browser.awaitText("#ask-effect", "and then the fleet's hold applies again");
            }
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
            assertThat(browser.text("#ask-error")).doesNotContain("Exception");
            assertThat(browser.text("#ask .actions")).isEqualTo("Dismiss");
            browser.awaitText(".notes", "A hold on this instance only");
            browser.screenshot("no-redis");
        }
    }

    @InEachBrowser
    void anInstanceThatIsCutOffIsNamedOnThePageAndInACommandsAnswer(Browser browser) {
        try (Redis redis = new Redis().start("--user", "b", "on", ">pw", "~*", "+@all");
                App a = instance("a", redis);
                App b = instance("b", redis, "spring.data.redis.username=b", "spring.data.redis.password=pw")) {
            browser.open(a.url(App.ENDPOINT));
            browser.awaitText(".notes", "Fleet: 2 closed");

            redis.cli("ACL", "SETUSER", "b", "-@scripting");
            trip(b.breaker("payments"));
            browser.awaitText("#silent", "Silent: b (for ");
            assertThat(browser.text("#summary"))
                    .endsWith("1 instance is silent")
                    .doesNotContain("All");
            begin(browser, "payments", "open");
            browser.awaitText("#ask-reach", "does not hear from b");
            send(browser);
            browser.awaitText("#ask-error", "until they have Redis again: b.");
            browser.screenshot("silent");

            redis.cli("ACL", "SETUSER", "b", "+@scripting");
            browser.awaitText(".notes", "Fleet: 2 open (2 held)");
            assertThat(browser.text("#silent")).isEmpty();
        }
    }
}
