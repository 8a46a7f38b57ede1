package dev.circuitbreaker.testsupport;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import org.awaitility.core.ConditionFactory;
import org.openqa.selenium.By;
import org.openqa.selenium.Dimension;
import org.openqa.selenium.ImmutableCapabilities;
import org.openqa.selenium.Keys;
import org.openqa.selenium.OutputType;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.interactions.Actions;
import org.openqa.selenium.remote.RemoteWebDriver;

/** A real, headless browser. Screenshots go to {@code target/screenshots}. */
public final class Browser implements AutoCloseable {
    /** Not UTC, so that a time which the page failed to convert shows. */
    public static final ZoneId ZONE = ZoneId.of("Asia/Kolkata");

    private static final Duration PATIENCE = Duration.ofSeconds(30);

    private final RemoteWebDriver driver;
    private final Runnable stopDriver;

    private Browser(RemoteWebDriver driver, Runnable stopDriver) {
        this.driver = driver;
        this.stopDriver = stopDriver;
    }

    public static Browser chromium() {
        ChromeOptions options = new ChromeOptions()
                .setBinary(Programs.require("chromium"))
                .addArguments(
                        "--headless",
                        "--window-size=1100,760",
                        "--disable-gpu",
                        "--disable-quic",
                        "--no-first-run",
                        "--disable-background-networking",
                        "--disable-component-update",
                        "--disable-sync",
                        "--disable-dev-shm-usage")
                .addArguments("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1");
        if (System.getProperty("user.name").equals("root")) {
            options.addArguments("--no-sandbox");
        }
        ChromeDriverService service = new ChromeDriverService.Builder()
                .usingDriverExecutable(new File(Programs.require("chromedriver")))
                .withEnvironment(Map.of("TZ", ZONE.getId()))
                .build();
        return new Browser(new ChromeDriver(service, options), service::stop);
    }

    public static Browser firefox() throws IOException {
        Map<String, Object> options = Map.of(
                "binary", Programs.require("firefox-esr"),
                "args", List.of("-headless", "-width=1100", "-height=760"),
                // Like Chromium above, it looks up no name, and so reaches nothing but 127.0.0.1.
                "prefs", Map.of("network.dns.disabled", true, "network.proxy.type", 0));
        int port = Programs.freePort();
        ProcessBuilder launch = new ProcessBuilder(
                        Programs.require("geckodriver"), "--port=" + port, "--websocket-port=0")
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.DISCARD);
        launch.environment().put("TZ", ZONE.getId());
        Process gecko = launch.start();
        try {
            Programs.awaitListening(port);
            return new Browser(
                    new RemoteWebDriver(
                            URI.create("http://127.0.0.1:" + port).toURL(),
                            new ImmutableCapabilities("browserName", "firefox", "moz:firefoxOptions", options),
                            false),
                    gecko::destroy);
        } catch (RuntimeException e) {
            gecko.destroy();
            throw e;
        }
    }

    public void open(String url) {
        driver.get(url);
        script("""
                window.uncaught = [];
                addEventListener('error', event => uncaught.push(event.message));
                addEventListener('unhandledrejection', event => uncaught.push(String(event.reason)));
                """);
    }

    public void reload() {
        driver.navigate().refresh();
    }

    /** Leaves the page, and fails if its script has thrown. */
    public void leave() {
        Object uncaught = script("return window.uncaught ?? []");
        driver.get("about:blank");
        assertThat(uncaught).as("errors of the page's script").isEqualTo(List.of());
    }

    public void signOut() {
        driver.manage().deleteAllCookies();
    }

    public String url() {
        return driver.getCurrentUrl();
    }

    public WebElement find(String selector) {
        return patiently()
                .alias(selector)
                .until(() -> driver.findElements(By.cssSelector(selector)), found -> !found.isEmpty())
                .get(0);
    }

    public int count(String selector) {
        return driver.findElements(By.cssSelector(selector)).size();
    }

    public void type(String keys) {
        new Actions(driver).sendKeys(keys).perform();
    }

    /** Replaces what a field holds. */
    public void fill(String selector, String text) {
        find(selector).sendKeys(Keys.chord(Keys.CONTROL, "a"));
        // Apart, because Firefox keeps Control down until the end of a call.
        find(selector).sendKeys(Keys.BACK_SPACE, text);
    }

    public void doubleClick(String selector) {
        new Actions(driver).doubleClick(find(selector)).perform();
    }

    public String text(String selector) {
        return find(selector).getText();
    }

    /** Returns whether all of the element is within the window. */
    public boolean isInSight(String selector) {
        return (Boolean) driver.executeScript(
                "const box = arguments[0].getBoundingClientRect();"
                        + "return box.height > 0 && box.top >= 0 && box.bottom <= innerHeight",
                find(selector));
    }

    public static ConditionFactory patiently() {
        return await().atMost(PATIENCE).pollDelay(Duration.ZERO).pollInterval(Duration.ofMillis(50));
    }

    /** Waits until the first element that matches shows the text. */
    public void awaitText(String selector, String text) {
        patiently()
                .ignoreExceptions()
                .untilAsserted(() -> assertThat(find(selector).getText())
                        .as(() -> "%s on a page that shows: %s"
                                .formatted(selector, find("body").getText()))
                        .contains(text));
    }

    public Object script(String script) {
        return driver.executeScript(script);
    }

    /** Runs the steps at a phone's width, and in Chromium with dark colours. Firefox makes no window quite so narrow. */
    public void onPhone(Runnable steps) {
        if (driver instanceof ChromeDriver chromium) {
            chromium.executeCdpCommand(
                    "Emulation.setDeviceMetricsOverride",
                    Map.of("width", 375, "height", 800, "deviceScaleFactor", 1, "mobile", false));
            chromium.executeCdpCommand(
                    "Emulation.setEmulatedMedia",
                    Map.of("features", List.of(Map.of("name", "prefers-color-scheme", "value", "dark"))));
            steps.run();
            chromium.executeCdpCommand("Emulation.clearDeviceMetricsOverride", Map.of());
            chromium.executeCdpCommand("Emulation.setEmulatedMedia", Map.of());
        } else {
            Dimension before = driver.manage().window().getSize();
            driver.manage().window().setSize(new Dimension(375, 800));
            steps.run();
            driver.manage().window().setSize(before);
        }
    }

    public void screenshot(String name) {
        try {
            Files.write(
                    Files.createDirectories(Path.of("target/screenshots")).resolve(name + "-" + this + ".png"),
                    driver.getScreenshotAs(OutputType.BYTES));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void close() {
        try {
            driver.quit();
        } finally {
            stopDriver.run();
        }
    }

    @Override
    public String toString() {
        return driver.getCapabilities().getBrowserName();
    }
}
