package dev.circuitbreaker.spring.actuate;

import static dev.circuitbreaker.testsupport.Browser.patiently;
import static org.assertj.core.api.Assertions.assertThat;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.spring.testing.App;
import dev.circuitbreaker.testsupport.Browser;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.openqa.selenium.Keys;
import org.springframework.boot.WebApplicationType;

class DashboardCommandsTest extends BrowserTests {
    private static App app;

    @BeforeAll
    static void start() {
        app = new App(
                WebApplicationType.SERVLET,
                List.of(PostGate.class),
                App.EXPOSED,
                App.WRITABLE,
                "circuit-breaker.fleet.instance-name=shop-1");
    }

    @AfterAll
    static void stop() {
        app.close();
    }

    private static CircuitBreaker beginOpening(Browser browser) {
        CircuitBreaker breaker = app.breaker("payments");
        breaker.forceClose();
        browser.open(app.url(App.ENDPOINT));
        begin(browser, "payments", "open");
        return breaker;
    }

    @InEachBrowser
    void aReasonIsSentWholeOrRefusedInTheServersWords(Browser browser) {
        CircuitBreaker breaker = beginOpening(browser);
        browser.script("document.querySelector('[name=reason]').value = 'x'.repeat(498)");
        browser.find("[name=reason]").sendKeys("end", Keys.ENTER);
        browser.awaitText("#ask-error", "Not done: reason must be at most 500 characters");
        assertThat(breaker.getState()).isEqualTo(CircuitState.CLOSED);

        browser.type(Keys.BACK_SPACE + "" + Keys.ENTER);
        browser.awaitText("#notice", "payments was held open until");
        assertThat(breaker.snapshot().reason()).endsWith(": " + "x".repeat(498) + "en");
    }

    @InEachBrowser
    void takesDurationsAsThePageWritesThem(Browser browser) {
        CircuitBreaker breaker = beginOpening(browser);
        browser.fill("[name=duration]", "31d" + Keys.ENTER);
        browser.awaitText("#ask-error", "at most 30 days");
        assertThat(browser.text("#ask-error")).contains("31d");
        assertThat(breaker.getState()).isEqualTo(CircuitState.CLOSED);

        browser.fill("[name=duration]", "9m 58s" + Keys.ENTER);
        browser.awaitText(".timing", "hold ends in 9m 58s");
        begin(browser, "payments", "closed");
        browser.fill("[name=duration]", "1h30m" + Keys.ENTER);
        browser.awaitText(".timing", "hold ends in 1h 30m");
        assertThat(browser.text(".state")).isEqualTo("HELD CLOSED");
        assertThat(browser.text(".notes")).contains("this instance only: a restart drops it");
    }

    @InEachBrowser
    void aCommandInFlightIsShownSentOnceAndCannotBeDismissed(Browser browser) {
        PostGate gate = app.bean(PostGate.class);
        gate.shut();
        CircuitBreaker breaker = beginOpening(browser);
        browser.find("#ask-cancel").click();
        begin(browser, "payments", "open");
        browser.doubleClick("#ask-send");
        browser.awaitText("#ask-progress", "cannot be called back");
        assertThat(browser.count("#ask :is(button, input):enabled")).isZero();
        patiently().until(() -> gate.arrived.get() > 0);
        browser.type("" + Keys.ENTER + Keys.ESCAPE + Keys.ESCAPE + Keys.ESCAPE);
        browser.awaitText("#ask[open] #ask-send", "Sending");
        browser.screenshot("sending");

        gate.open();
        browser.awaitText("#notice", "on shop-1 only");
        assertThat(browser.count("#ask[open]")).isZero();
        assertThat(gate.arrived).hasValue(1);
        assertThat(breaker.getState()).isEqualTo(CircuitState.OPEN);
    }
}
