package dev.circuitbreaker.spring.actuate;

import static dev.circuitbreaker.testsupport.Browser.patiently;
import static org.assertj.core.api.Assertions.assertThat;

import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.spring.testing.App;
import dev.circuitbreaker.testsupport.Browser;
import dev.circuitbreaker.testsupport.Nginx;
import dev.circuitbreaker.testsupport.Programs;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.WebApplicationType;

/** Two instances that are not a fleet, behind nginx. */
@Tag("thorough")
class ProxiedDashboardTest extends BrowserTests {
    private static final String IN_TURN = "location /prefix/ { proxy_pass http://application/; }";
    private static final Map<String, App> APPS = new TreeMap<>();

    @TempDir
    Path folder;

    @BeforeAll
    static void start() {
        for (String name : List.of("a", "b")) {
            APPS.put(
                    name,
                    new App(
                            WebApplicationType.SERVLET,
                            List.of(PostGate.class),
                            App.EXPOSED,
                            App.WRITABLE,
                            "circuit-breaker.fleet.instance-name=" + name));
        }
    }

    @BeforeEach
    void closeTheBreakers() {
        APPS.values().forEach(app -> app.breaker("payments").forceClose());
    }

    @AfterAll
    static void stop() {
        APPS.values().forEach(App::close);
    }

    private static String url(String instance) {
        return APPS.get(instance).url("");
    }

    private static List<String> openOn() {
        return APPS.keySet().stream()
                .filter(name -> APPS.get(name).breaker("payments").getState() == CircuitState.OPEN)
                .toList();
    }

    @InEachBrowser
    void staysWithOneInstanceAndDrawsOnlyItsCalls(Browser browser) throws IOException {
        String name = "busy-" + browser;
        APPS.get("b").breaker(name);
        IntStream.range(0, 500)
                .forEach(i -> APPS.get("a").breaker(name).acquire().success());
        endChartStep(APPS.get("a"));
        try (Nginx nginx = new Nginx(folder, IN_TURN, url("a"), url("b"))) {
            browser.open(nginx.url("/prefix" + App.ENDPOINT));
            browser.awaitText("#instances", "They are not a fleet");
            assertThat(browser.text("#summary")).endsWith("closed on this instance");
            choose(browser, "#instance", "a");
            browser.awaitText(card(name) + ".totals", "500 good");
            assertThat(browser.find(card(name) + "path.good").getDomAttribute("d"))
                    .contains("M");
            browser.find(card(name) + "summary").click();
            browser.awaitText(card(name) + ".detail", "From instance a");
            browser.screenshot("balanced");

            choose(browser, "#instance", "b");
            browser.awaitText(card(name) + ".detail", "From instance b");
            patiently().during(Duration.ofMillis(2200)).untilAsserted(() -> {
                assertThat(browser.text("#source")).startsWith("Instance b");
                assertThat(browser.count(card(name) + "path:not([d=''])")).isZero();
            });
        }
    }

    /** Other traffic decides which instance the proxy picks, so here the test does. */
    @InEachBrowser
    void neitherOtherAnswersNorAFailedPollChangeTheInstanceShown(Browser browser) throws IOException {
        String byCookie = """
                location / {
                  if ($cookie_to = nobody) { return 502; }
                  if ($cookie_to = b) { proxy_pass %s; }
                  proxy_pass http://application;
                }""".formatted(url("b"));
        try (Nginx nginx = new Nginx(folder, byCookie, url("a"))) {
            browser.open(nginx.url(App.ENDPOINT));
            browser.find(card("payments") + "summary").click();
            browser.awaitText(".detail", "From instance a");

            browser.script("document.cookie = 'to=nobody; path=/'");
            browser.awaitText("#lost", "HTTP 502");
            browser.script("document.cookie = 'to=b; path=/'");
            browser.awaitText("#instances", "More than one instance");
            patiently().during(Duration.ofMillis(1200)).untilAsserted(() -> {
                assertThat(browser.text("#source")).startsWith("Instance a");
                assertThat(browser.text(card("payments") + ".detail")).startsWith("From instance a");
            });
            browser.awaitText("#moved", "so the page shows b until there is a newer one");

            browser.script("document.cookie = 'to=a; path=/'");
            browser.awaitText("#source", "Instance a");
            assertThat(browser.text("#moved")).isEmpty();
        } finally {
            browser.signOut();
        }
    }

    @InEachBrowser
    void twoInstancesWithOneNameAreToldApart(Browser browser) throws IOException {
        try (App twin = new App(
                        WebApplicationType.REACTIVE,
                        List.of(),
                        App.EXPOSED,
                        App.WRITABLE,
                        "circuit-breaker.fleet.instance-name=a");
                Nginx nginx = new Nginx(folder, IN_TURN, url("a"), twin.url(""))) {
            twin.breaker("payments");
            browser.open(nginx.url("/prefix" + App.ENDPOINT));
            browser.awaitText("#twins", "More than one instance is called a");

            choose(browser, "#instance", "a (" + App.json(twin.get(App.ENDPOINT), "$.instanceId") + ")");
            begin(browser, "payments", "open");
            send(browser);
            browser.awaitText("#notice", "was held open");
            assertThat(twin.breaker("payments").getState()).isEqualTo(CircuitState.OPEN);
            assertThat(openOn()).isEmpty();
        }
    }

    @InEachBrowser
    void aCommandReachesTheInstanceThatTheDialogNames(Browser browser) throws IOException {
        try (Nginx nginx = new Nginx(folder, IN_TURN, url("a"), url("b"))) {
            browser.open(nginx.url("/prefix" + App.ENDPOINT));
            browser.awaitText("#instances", "More than one instance");
            for (String instance : List.of("a", "b", "b", "a")) {
                closeTheBreakers();
                choose(browser, "#instance", instance);
                begin(browser, "payments", "open");
                browser.awaitText("#ask-reach", "reaches only " + instance + ",");
                send(browser);
                browser.awaitText("#notice", "on " + instance + " only");
                assertThat(openOn()).containsExactly(instance);
            }
        }
    }

    private static App named(String name, int port) {
        App app = new App(
                WebApplicationType.REACTIVE,
                List.of(),
                App.EXPOSED,
                "server.port=" + port,
                "circuit-breaker.fleet.instance-name=" + name);
        app.breaker("payments");
        return app;
    }

    @InEachBrowser
    void fourInstancesInTurnStayCurrentWithDetailsOpen(Browser browser) throws IOException {
        try (App c = named("c", 0);
                App d = named("d", 0);
                Nginx nginx = new Nginx(folder, IN_TURN, url("a"), url("b"), c.url(""), d.url(""))) {
            browser.open(nginx.url("/prefix" + App.ENDPOINT));
            choose(browser, "#instance", "c");
            browser.find(card("payments") + "summary").click();
            for (int i = 1; i <= 4; i++) {
                c.breaker("payments").holdClosed(Duration.ofHours(1), "step " + i);
                browser.awaitText(card("payments") + ".detail", "step " + i);
                assertThat(browser.text("#moved")).isEmpty();
            }
        }
    }

    @InEachBrowser
    void aRestartThatThePageSleptThroughIsNoTwinAndDropsTheHold(Browser browser) throws IOException {
        int port = Programs.freePort();
        try (Nginx nginx = new Nginx(folder, IN_TURN, "http://127.0.0.1:" + port)) {
            try (App before = named("c", port)) {
                before.breaker("payments").forceOpen();
                browser.open(nginx.url("/prefix" + App.ENDPOINT));
                browser.awaitText(".state", "HELD OPEN");
                browser.script(
                        "const real = fetch, asleep = new Promise(wake => window.wake = wake); window.fetch = (url, options) => asleep.then(() => real(url, {...options, signal: null}))");
            }
            try (App after = named("c", port)) {
                browser.script("wake()");
                browser.awaitText("#summary", "All 1 closed");
                assertThat(browser.text("#twins") + browser.text("#moved") + browser.text("#instances"))
                        .isEmpty();
            }
        }
    }

    @InEachBrowser
    void pollingOutlastsAMaintenancePage(Browser browser) throws IOException {
        String directives =
                "location / { if ($cookie_to = nobody) { return 200 '<h1>Back soon</h1>'; } proxy_pass http://application; }";
        try (Nginx nginx = new Nginx(folder, directives, url("a"))) {
            browser.open(nginx.url(App.ENDPOINT));
            browser.awaitText("#source", "Instance a");
            browser.script("document.cookie = 'to=nobody; path=/'");
            browser.awaitText("#signed-out", "Trying again");
            browser.signOut();
            patiently().until(() -> browser.text("#signed-out").isEmpty());
            assertThat(browser.text("#summary")).contains("closed");
        }
    }

    /** Sends GETs to the first instance, and treats POSTs as the directives say. */
    private Nginx withPosts(String directives) throws IOException {
        return new Nginx(folder, """
                location / { error_page 418 = @post; if ($request_method = POST) { return 418; } proxy_pass http://application; }
                location @post { %s }
                """.formatted(directives), url("a"));
    }

    @InEachBrowser
    void aCommandThatOnlyReachesOtherInstancesChangesNothing(Browser browser) throws IOException {
        try (Nginx nginx = withPosts("proxy_pass " + url("b") + ";")) {
            browser.open(nginx.url(App.ENDPOINT));
            begin(browser, "payments", "open");
            send(browser);
            browser.awaitText("#ask-error", "Not done: the requests reached other instances, never a");
            assertThat(openOn()).isEmpty();
        }
    }

    @InEachBrowser
    void aTimeoutAfterForwardingLeavesTheOutcomeUnknown(Browser browser) throws IOException {
        PostGate gate = APPS.get("a").bean(PostGate.class);
        gate.shut();
        try (Nginx nginx = withPosts("proxy_pass http://application; proxy_read_timeout 300ms;")) {
            browser.open(nginx.url(App.ENDPOINT));
            begin(browser, "payments", "open");
            send(browser);
            browser.awaitText("#ask-error", "may or may not have been done (HTTP 504)");
            assertThat(browser.text("#ask .actions")).isEqualTo("Dismiss");
            browser.screenshot("unknown");
            gate.open();
            browser.find("#ask-cancel").click();
            browser.awaitText(card("payments") + ".state", "HELD OPEN");
            assertThat(gate.arrived).hasValue(1);
        }
    }

    @InEachBrowser
    void contactReturnsAndTheButtonsFollowTheInstanceThatAnswers(Browser browser) throws IOException {
        int port = Programs.freePort();
        try (Nginx nginx = new Nginx(folder, IN_TURN, "http://127.0.0.1:" + port)) {
            try (App readOnly = new App(WebApplicationType.REACTIVE, List.of(), App.EXPOSED, "server.port=" + port)) {
                readOnly.breaker("payments");
                browser.open(nginx.url("/prefix" + App.ENDPOINT));
                browser.awaitText("#read-only", App.WRITABLE);
                assertThat(browser.count("main button:disabled")).isEqualTo(2);
            }
            browser.awaitText("#lost", "HTTP 502");
            try (App writable =
                    new App(WebApplicationType.REACTIVE, List.of(), App.EXPOSED, App.WRITABLE, "server.port=" + port)) {
                writable.breaker("payments");
                browser.find("main button:enabled");
                assertThat(browser.text("#read-only") + browser.text("#lost")).isEmpty();
            }
        }
    }
}
