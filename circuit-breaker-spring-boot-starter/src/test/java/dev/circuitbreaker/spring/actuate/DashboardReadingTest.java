package dev.circuitbreaker.spring.actuate;

import static dev.circuitbreaker.testsupport.Browser.patiently;
import static org.assertj.core.api.Assertions.assertThat;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerRegistry;
import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.core.Command;
import dev.circuitbreaker.spring.testing.App;
import dev.circuitbreaker.testsupport.Browser;
import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.openqa.selenium.Keys;
import org.springframework.boot.WebApplicationType;

class DashboardReadingTest extends BrowserTests {
    private App app;

    @BeforeEach
    void start() {
        app = new App(WebApplicationType.REACTIVE, List.of(), App.EXPOSED, App.WRITABLE);
    }

    @AfterEach
    void stop() {
        app.close();
    }

    private static String local(Instant time) {
        return DateTimeFormatter.ofPattern("h:mm:ss", Locale.US).format(time.atZone(Browser.ZONE));
    }

    /** The endpoint gives times to the second. */
    private static void awaitTheNextSecond() {
        long second = Instant.now().getEpochSecond();
        patiently().until(() -> Instant.now().getEpochSecond() > second);
    }

    @InEachBrowser
    void tellsWhenTroubleBeganAndOnlyTheFailuresThatExplainIt(Browser browser) {
        List<CircuitBreaker> all =
                Stream.of("down", "held-down", "planned").map(app::breaker).toList();
        all.forEach(BrowserTests::trip);
        Instant began = app.breaker("down").snapshot().since();
        awaitTheNextSecond();
        app.breaker("held-down").forceOpen();
        app.breaker("planned").forceClose();
        app.breaker("planned")
                .apply(new Command(CircuitState.OPEN, Duration.ofHours(2), "until 2030-01-01T00:00:00Z", null));
        app.clock.advance(Duration.ofMinutes(5));
        trip(app.breaker("down"));
        endChartStep(app);

        browser.open(app.url(App.ENDPOINT));
        assertThat(browser.find(card("down") + "path.failed").getDomAttribute("d"))
                .isNotEmpty();
        assertThat(browser.text(card("down") + ".timing"))
                .contains("Not closed since", local(began), "last failure: ConnectException");
        assertThat(browser.text(card("held-down") + ".timing"))
                .contains("Held since", "not closed since", "last failure");
        assertThat(browser.text(card("planned") + ".timing")).doesNotContain("last failure");
        assertThat(browser.text(card("planned") + ".reason"))
                .contains(local(app.breaker("planned").snapshot().heldUntil().orElseThrow()))
                .endsWith(": until 2030-01-01T00:00:00Z");

        browser.script("""
                const [Real, day] = [Date, 864e5];
                window.Date = class extends Real {
                  constructor(time = Date.now()) { super(time); }
                  static now() { return Real.now() + 3 * day; }
                };
                """);
        app.breaker("down").tryAcquire();
        browser.awaitText(card("down") + ".totals", "1 refused");
        assertThat(browser.text(card("down") + ".timing")).containsPattern("\\((\\d+m )?\\d+s\\)");
    }

    @InEachBrowser
    void filtersByNameAndByWhatTheCardsShow(Browser browser) {
        app.breaker("opensearch");
        trip(app.breaker("down"));
        app.breaker("pinned").holdClosed(Duration.ofHours(1), "false alarms");
        trip(app.bean(CircuitBreakerRegistry.class).get("tenants", "acme"));
        browser.open(app.url(App.ENDPOINT));
        awaitCards(browser, "down", "tenants", "pinned", "opensearch");

        choose(browser, "#condition", "open");
        awaitCards(browser, "down", "tenants");
        choose(browser, "#condition", "held");
        awaitCards(browser, "pinned");
        choose(browser, "#condition", "closed");
        awaitCards(browser, "pinned", "opensearch");
        choose(browser, "#condition", "attention");
        awaitCards(browser, "down", "tenants", "pinned");
        browser.fill("#filter", "TEN");
        awaitCards(browser, "tenants");
        browser.fill("#filter", "held");
        browser.awaitText("#no-match", "The box searches names");
    }

    @InEachBrowser
    void aLongListKeepsTheCardInUseAndTheWarningsInSight(Browser browser) {
        IntStream.range(0, 230).forEach(i -> app.breaker("service-" + i));
        browser.open(app.url(App.ENDPOINT));
        browser.awaitText("#more", "Show 100 more of 130");
        begin(browser, "service-80", "open");
        send(browser);
        browser.awaitText("article h2", "HELD OPEN service-80");
        assertThat(browser.text("#notice")).startsWith("service-80 was held open");
        assertThat(Stream.of("#notice", card("service-80") + ":focus")).allMatch(browser::isInSight);
        browser.screenshot("confirmed");

        app.breaker("service-229").forceOpen();
        begin(browser, "service-229", "closed");
        send(browser);
        browser.awaitText("article:last-child h2", "CLOSED service-229");
        assertThat(browser.isInSight(card("service-229") + ":focus")).isTrue();

        browser.find("#more").sendKeys(Keys.ENTER);
        browser.awaitText("#more", "Show 30 more");
        browser.find("#more").sendKeys(Keys.ENTER);
        assertThat(browser.count("article")).isEqualTo(230);

        app.close();
        browser.awaitText("#lost", "Lost contact");
        browser.find(card("service-150") + "summary").click();
        browser.awaitText(card("service-150") + ".detail", "cannot be read");
        assertThat(browser.isInSight("#lost")).isTrue();
        assertThat(browser.count("main button:enabled")).isZero();
        browser.screenshot("lost");
    }

    @InEachBrowser
    void fitsAPhoneAndAFinger(Browser browser) {
        trip(app.breaker("a-service-with-a-name-that-is-wider-than-any-phone-that-people-carry"));
        app.breaker("payments");
        browser.onPhone(() -> {
            browser.open(app.url(App.ENDPOINT));
            browser.find("summary").click();
            browser.awaitText(".detail", "History");
            browser.screenshot("phone");
            begin(browser, "payments", "open");
            browser.screenshot("phone-asking");
            assertThat(browser.script("return document.documentElement.scrollWidth <= innerWidth"))
                    .isEqualTo(true);
            assertThat((Number) browser.script("""
                    return Math.min(...[...document.querySelectorAll('button, input, select, summary')]
                      .map(control => control.offsetHeight).filter(Boolean))
                    """)).matches(height -> height.intValue() >= 44);
        });
    }
}
