package dev.circuitbreaker.sample;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.circuitbreaker.core.Permit;
import dev.circuitbreaker.testsupport.Browser;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.openqa.selenium.Keys;

@Tag("programs")
class DashboardTest {
    @Test
    void showsAClosedBreakerThatIsAtItsLimitAndCallsThatWait() {
        try (Browser browser = Browser.chromium();
                Shop shop = new Shop("--circuit-breaker.services.stock.max-concurrent-calls=1")) {
            Permit onlySlot = shop.registry().get("stock").acquire();
            browser.open(shop.url("/actuator/circuitbreakers"));
            browser.awaitText("article .notes", "1 in flight, limit 1");
            browser.awaitText("#summary", "Needing attention: 1 of 5");
            onlySlot.success();
            browser.awaitText("#summary", "All 5 closed");

            shop.registry().get("payment-gateway").forceOpen();
            shop.send("POST", "/export?rows=1", "");
            browser.awaitText("article .notes", "1 waiting");
            browser.screenshot("waiting");
            shop.send("POST", "/actuator/circuitbreakers/payment-gateway", "{\"state\": \"closed\"}");
            await().until(() -> !browser.text("main").contains("waiting"));
        }
    }

    @Test
    void showsATripAHoldAndTheLossOfContact() {
        try (Browser browser = Browser.chromium();
                Shop shop = new Shop()) {
            browser.open(shop.url("/actuator/circuitbreakers"));
            browser.awaitText("#summary", "All 5 closed");
            IntStream.range(0, 20).forEach(i -> shop.get("/stock/tea"));
            browser.awaitText("main", "20 good");
            browser.screenshot("healthy");

            shop.gateway("down");
            IntStream.range(0, 4).forEach(i -> shop.get("/stock/tea"));
            browser.awaitText("article h2", "OPEN stock");
            browser.awaitText("article .timing", "next probe in 15s");

            browser.find("article button[data-state=open]").click();
            browser.find("[name=duration]").sendKeys("x", Keys.ENTER);
            browser.awaitText("#ask-error", "duration must be");
            browser.screenshot("asking");
            browser.find("[name=duration]").sendKeys(Keys.BACK_SPACE);
            browser.find("[name=reason]").sendKeys("gateway maintenance", Keys.ENTER);
            browser.awaitText("article .timing", "hold ends in 10m");
            browser.find("article summary").click();
            browser.awaitText("article .detail", "gateway maintenance");
            browser.awaitText("article .detail", "3 failures in a row");
            browser.screenshot("held");

            shop.close();
            browser.awaitText("#lost", "Lost contact");
            assertThat(browser.count("main button:enabled")).isZero();
            browser.screenshot("disconnected");
        }
    }
}
