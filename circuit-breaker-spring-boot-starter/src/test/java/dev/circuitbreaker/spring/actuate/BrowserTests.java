package dev.circuitbreaker.spring.actuate;

import static dev.circuitbreaker.testsupport.Browser.patiently;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertAll;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.spring.testing.App;
import dev.circuitbreaker.testsupport.Browser;
import java.io.IOException;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.net.ConnectException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** What the dashboard's tests share: Chromium, with {@code thorough} also Firefox, and the steps that a reader takes. */
@Tag("programs")
abstract class BrowserTests {
    private static final List<Browser> STARTED = new ArrayList<>();

    /** Runs a test, which takes a {@link Browser}, in each. */
    @Retention(RetentionPolicy.RUNTIME)
    @ParameterizedTest(name = "{0}", autoCloseArguments = false)
    @MethodSource("browsers")
    @interface InEachBrowser {}

    static List<Browser> browsers() throws IOException {
        if (STARTED.isEmpty()) {
            STARTED.add(Browser.chromium());
        }
        if (STARTED.size() == 1 && Boolean.getBoolean("thorough")) {
            STARTED.add(Browser.firefox());
        }
        return STARTED;
    }

    @AfterEach
    void leaveThePage() {
        assertAll(STARTED.stream().map(browser -> browser::leave));
    }

    @AfterAll
    static void closeTheBrowsers() {
        STARTED.forEach(Browser::close);
        STARTED.clear();
    }

    static String card(String name) {
        return "article[data-name='" + name + "'] ";
    }

    /** Opens the dialog for the state {@code open} or {@code closed}. */
    static void begin(Browser browser, String name, String state) {
        browser.find(card(name) + "button:enabled[data-state=" + state + "]").click();
    }

    static void send(Browser browser) {
        browser.find("#ask-send").click();
    }

    static void choose(Browser browser, String list, String value) {
        browser.find(list + " option[value='" + value + "']").click();
    }

    static void awaitCards(Browser browser, String... names) {
        patiently()
                .untilAsserted(() -> assertThat(browser.script(
                                "return [...document.querySelectorAll('article .name')].map(name => name.textContent)"))
                        .isEqualTo(List.of(names)));
    }

    static void fail(CircuitBreaker breaker) {
        breaker.acquire().failure(new ConnectException());
    }

    static void trip(CircuitBreaker breaker) {
        while (breaker.getState() != CircuitState.OPEN) {
            fail(breaker);
        }
    }

    /** Moves the calls so far into the chart, as the passing of five seconds does. */
    static void endChartStep(App app) {
        app.bean(BreakersEndpoint.class).recentCalls().endStep();
    }
}
