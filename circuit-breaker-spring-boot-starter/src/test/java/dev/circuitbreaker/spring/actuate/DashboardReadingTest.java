package dev.circuitbreaker.spring.actuate;

import static dev.circuitbreaker.testsupport.Browser.patiently;
import static org.assertj.core.api.Assertions.assertThat;

import dev.circuitbreaker.core.BackgroundWork;
import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.CircuitBreakerRegistry;
import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.core.Command;
import dev.circuitbreaker.core.Permit;
import dev.circuitbreaker.spring.testing.App;
import dev.circuitbreaker.testsupport.Browser;
import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.openqa.selenium.Keys;
import org.springframework.boot.WebApplicationType;
import org.springframework.http.HttpStatus;
import org.springframework.web.client.HttpServerErrorException;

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
                .contains("Not closed since", local(began), "the last call failed");
        assertThat(browser.text(card("down") + ".failures"))
                .containsPattern("last failure .* ago: ConnectException after 0 ms");
        assertThat(browser.text(card("held-down") + ".failures")).contains("last failure");
        assertThat(browser.text(card("held-down") + ".timing")).contains("Held since", "not closed since");
        assertThat(browser.text(card("planned") + ".failures")).isEmpty();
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
    void aCapThatHasRefusedCallsNeedsAttentionBetweenBursts(Browser browser) {
        CircuitBreaker stock = app.breaker("stock");
        stock.reconfigure(CircuitBreakerConfig.builder().maxConcurrentCalls(3).build());
        app.breaker("idle");
        Stream.generate(stock::tryAcquire)
                .limit(30)
                .filter(Objects::nonNull)
                .toList()
                .forEach(Permit::success);
        endChartStep(app);
        browser.open(app.url(App.ENDPOINT));

        browser.awaitText("#summary", "Needing attention: 1 of 2");
        choose(browser, "#condition", "attention");
        awaitCards(browser, "stock");
        assertThat(browser.text(".state") + " " + browser.text(".reason"))
                .isEqualTo("REFUSING calls are refused: it is at its limit of 3 at once");
        assertThat(browser.text(".notes")).contains("27 refused since", "0 in flight, limit 3");
        assertThat(browser.find("article svg").getDomAttribute("aria-label")).endsWith("3 good, 0 failed, 27 refused");
        assertThat(browser.text(".scale")).isEqualTo("30 in 5s");
        assertThat(browser.text(".times")).containsPattern("(?s)\\d:\\d\\d:\\d\\d.*\\d:\\d\\d:\\d\\d");
        browser.find("article svg").click();
        browser.awaitText(".tip", "0 good, 0 failed, 0 refused");

        browser.reload();
        awaitCards(browser, "stock");
        app.clock.advance(Duration.ofSeconds(30));
        browser.awaitText("#summary", "All 2 closed");
    }

    @InEachBrowser
    void theCallsOfAKeyCountAsTheNames(Browser browser) {
        app.breaker("stock")
                .reconfigure(
                        CircuitBreakerConfig.builder().maxConcurrentCalls(3).build());
        IntStream.range(0, 10)
                .forEach(i -> app.bean(CircuitBreakerRegistry.class)
                        .get("stock", "w1")
                        .tryAcquire());
        browser.open(app.url(App.ENDPOINT));

        browser.awaitText(".reason", "key w1 is at its limit of 3");
        assertThat(browser.text(".notes")).contains("7 refused since", "3 in flight, limit 3 for each key");
    }

    @InEachBrowser
    void aHalfOpenCardSaysWhatTheLastCallDid(Browser browser) {
        trip(app.breaker("payments"));
        app.clock.advance(Duration.ofSeconds(40));
        browser.open(app.url(App.ENDPOINT));
        browser.awaitText(".state", "HALF-OPEN");
        assertThat(browser.text(".timing"))
                .containsPattern("the last call failed (39|4\\d)s ago")
                .doesNotContain("only more good calls");

        app.breaker("payments").acquire().success();
        browser.awaitText(".timing", "the last call succeeded");
        assertThat(browser.text(".timing")).contains("it needs only more good calls to close");
    }

    @InEachBrowser
    void aClosedCardSaysWhyAThirdOfItsCallsFail(Browser browser) {
        CircuitBreaker stock = app.breaker("stock");
        for (int i = 0; i < 10; i++) {
            stock.acquire().failure(new HttpServerErrorException(HttpStatus.BAD_GATEWAY));
            IntStream.range(0, 2).forEach(good -> stock.acquire().success());
        }
        browser.open(app.url(App.ENDPOINT));
        browser.awaitText("article h2", "FAILING stock");
        assertThat(browser.text(".failures")).contains("33% of the last 30 calls failed", "HTTP 502 after 0 ms");
        browser.find("summary").click();
        browser.awaitText(".detail", "Recent failures");
    }

    @InEachBrowser
    void aKeysCardHasTheKeysOwnTimes(Browser browser) {
        Instant made = app.breaker("tenants").snapshot().since();
        awaitTheNextSecond();
        CircuitBreaker key = app.bean(CircuitBreakerRegistry.class).get("tenants", "acme");
        trip(key);
        browser.open(app.url(App.ENDPOINT));
        browser.awaitText(".timing", "next probe in 30s");
        assertThat(browser.text(".timing"))
                .contains(local(key.snapshot().since()))
                .doesNotContain(local(made));
    }

    @InEachBrowser
    void aLinkPastedIntoAnOpenTabFiltersAndATipGoesAfterATouch(Browser browser) {
        Stream.of("one", "two").forEach(app::breaker);
        app.breaker("two").acquire().success();
        endChartStep(app);
        browser.open(app.url(App.ENDPOINT));
        awaitCards(browser, "one", "two");
        browser.script("location.hash = 'name=tw'");
        awaitCards(browser, "two");

        assertThat(browser.script("""
        for (const type of ['pointerdown', 'pointerleave']) {
          document.querySelector('svg').dispatchEvent(new PointerEvent(type, {pointerType: 'touch'}));
        }
        return document.querySelector('.tip').textContent
        """)).asString().contains("good");
        patiently().until(() -> browser.text(".tip").isEmpty());
    }

    @InEachBrowser
    void saysHowLongWorkCanWaitBeforeAndDuringAHold(Browser browser) {
        CircuitBreaker ledger = app.breaker("ledger");
        Runnable export =
                () -> BackgroundWork.waitingUpTo(Duration.ofMinutes(5)).run(() -> ledger.execute(() -> "sent"));
        export.run();
        browser.open(app.url(App.ENDPOINT));
        begin(browser, "ledger", "open");
        browser.awaitText("#ask-work", "can wait 5m 0s. A longer hold");
        send(browser);
        browser.awaitText("#notice", "was held open");

        CompletableFuture<Void> stalled = CompletableFuture.runAsync(export, task -> new Thread(task).start());
        browser.awaitText(".notes", "1 waiting, for ");
        ledger.forceClose();
        assertThat(stalled).succeedsWithin(Duration.ofSeconds(30));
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
        assertThat(browser.count("article:focus")).isOne();
        browser.find("#more").sendKeys(Keys.ENTER);
        assertThat(browser.count("article")).isEqualTo(230);
        assertThat(browser.count("article:focus")).isOne();

        app.close();
        browser.awaitText("#lost", "Lost contact");
        browser.find(card("service-150") + "summary").sendKeys(Keys.ENTER);
        browser.awaitText(card("service-150") + ".detail", "cannot be read");
        assertThat(browser.isInSight("#lost")).isTrue();
        assertThat(browser.count("main button:enabled")).isZero();
        browser.screenshot("lost");
    }

    @InEachBrowser
    void aNoticeLeavesTheLastButtonFreeOnAPhone(Browser browser) {
        IntStream.range(0, 101).forEach(i -> app.breaker("service-" + i));
        browser.onPhone(() -> {
            browser.open(app.url(App.ENDPOINT));
            begin(browser, "service-0", "open");
            send(browser);
            browser.awaitText("#notice", "was held open");
            browser.script("scrollTo(0, document.body.scrollHeight)");

            assertThat(browser.script("""
                    const box = selector => document.querySelector(selector).getBoundingClientRect();
                    return box('#more').bottom <= box('#notice').top
                    """)).isEqualTo(true);
        });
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
