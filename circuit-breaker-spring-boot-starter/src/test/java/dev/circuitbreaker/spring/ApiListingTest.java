package dev.circuitbreaker.spring;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.jayway.jsonpath.JsonPath;
import com.tngtech.archunit.core.domain.JavaClass;
import dev.circuitbreaker.core.CallHandler;
import dev.circuitbreaker.core.CallKind;
import dev.circuitbreaker.core.CallObserver;
import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.CircuitBreakerFactory;
import dev.circuitbreaker.core.CircuitBreakerRegistry;
import dev.circuitbreaker.core.CircuitBreakerSnapshot;
import dev.circuitbreaker.core.Ending;
import dev.circuitbreaker.core.Integration;
import dev.circuitbreaker.core.Readings;
import dev.circuitbreaker.core.RunningCall;
import dev.circuitbreaker.core.Shutdown;
import dev.circuitbreaker.spring.actuate.BreakerCondition;
import dev.circuitbreaker.spring.actuate.BreakerView;
import dev.circuitbreaker.spring.actuate.Fleet;
import dev.circuitbreaker.spring.metrics.BreakerMeters;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.File;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.lang.reflect.Modifier;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.spi.ToolProvider;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.AutoConfiguration;

/** Lists what programs are written against, so that no change to it passes unseen. */
class ApiListingTest {
    /** Each release's listing is frozen in a file, and not by a git tag, so that a shallow clone has it. */
    private static final Path RELEASED = Path.of("src/test/resources/api-1.1.0.txt");

    /** Public only for the starter's sake. Their Javadoc says so. */
    private static final Set<Class<?>> INTERNAL = Set.of(
            Integration.class,
            Readings.class,
            CallHandler.class,
            CallObserver.class,
            RunningCall.class,
            Shutdown.class,
            CallKind.class,
            Ending.class);

    private static final File METADATA = new File("target/classes/META-INF/spring-configuration-metadata.json");

    @Test
    void idesOfferHostsAndDataSourcesForServicesOnly() throws IOException {
        assertThat(keys())
                .filteredOn(key -> key.endsWith(".hosts") || key.endsWith(".data-sources"))
                .containsExactlyInAnyOrder(
                        "circuit-breaker.services.*.hosts", "circuit-breaker.services.*.data-sources");
    }

    @Test
    void theCommittedListingIsCurrent() throws IOException {
        Path generated = Files.writeString(Path.of("target/api.txt"), listing());
        assertThat(Path.of("../api.txt"))
                .as("If the change is meant, copy %s to the project's root", generated.toAbsolutePath())
                .hasSameTextualContentAs(generated);
    }

    @ParameterizedTest
    @ValueSource(strings = {"api-1.0.0.txt", "api-1.1.0.txt"})
    void everythingReleasedIsStillThere(String release) throws IOException {
        assertThat(breaks(Files.readString(RELEASED.resolveSibling(release)), listing()))
                .isEmpty();
    }

    @Test
    void removingAReleasedMethodIsABreakEvenIfAnotherTypeHasItsTwin() throws IOException {
        String released = Files.readString(RELEASED);
        assertThat(breaks(released, released.replaceFirst("  public String toString\\(\\);\n", "")))
                .containsExactly("gone: dev.circuitbreaker.core.CircuitBreaker: public String toString();");
    }

    @Test
    void aNewMethodThatUsersWouldHaveToImplementIsABreak() throws IOException {
        String released = Files.readString(RELEASED);
        String nanos = "  public abstract long nanos();\n";
        assertThat(breaks(released, released.replace(nanos, nanos + "  public abstract long millis();\n")))
                .containsExactly("needs a default: dev.circuitbreaker.core.Ticker: public abstract long millis();");
    }

    private static List<String> breaks(String released, String current) {
        Set<String> before = entries(released);
        Set<String> now = entries(current);
        Stream<String> gone = before.stream().filter(entry -> !now.contains(entry));
        Stream<String> imposed = now.stream()
                .filter(entry -> !before.contains(entry) && entry.contains(": public abstract "))
                .filter(entry -> before.contains(entry.substring(0, entry.indexOf(':'))))
                // Nobody else can implement a sealed type.
                .filter(entry -> !entry.startsWith(CircuitBreakerSnapshot.class.getName()));
        return Stream.concat(gone.map("gone: "::concat), imposed.map("needs a default: "::concat))
                .toList();
    }

    /** Returns the lines, each member's with its type's name in front. */
    private static Set<String> entries(String listing) {
        Set<String> entries = new LinkedHashSet<>();
        String type = "";
        for (String line : listing.lines().skip(1).toList()) {
            type = line.startsWith("dev.") ? line : type;
            entries.add(line.startsWith("  ") ? type + ": " + line.strip() : line);
        }
        return entries;
    }

    private static String listing() throws IOException {
        return String.join(
                "\n",
                "Generated by ApiListingTest. CONTRIBUTING.md says when and how to change it.\n",
                section("Types", types().map(ApiListingTest::signatures)),
                section("Auto-configurations, by name only", autoConfigurations()),
                section("Configuration keys", keys().stream().flatMap(ApiListingTest::placesOf)),
                section("Meters", meters()),
                section("JSON fields", jsonFields()));
    }

    /** The keys that IDEs offer. */
    static List<String> keys() throws IOException {
        return JsonPath.read(METADATA, "$.properties[*].name");
    }

    static List<String> defaults() throws IOException {
        return JsonPath.<List<Map<String, Object>>>read(METADATA, "$.properties[*]").stream()
                .filter(key -> key.containsKey("defaultValue"))
                .map(key -> key.get("name") + "=" + key.get("defaultValue"))
                .toList();
    }

    /** A service has each key of the defaults, and a few of its own. */
    private static Stream<String> placesOf(String key) {
        return Stream.of(key, key.replace(".defaults.", ".services.*.")).map(place -> place.replace("*", "NAME"));
    }

    private static String section(String title, Stream<String> entries) {
        return entries.distinct().sorted().collect(joining("\n", "# " + title + "\n\n", "\n"));
    }

    private static Stream<Class<?>> types() {
        return ArchitectureTest.PRODUCT.stream()
                .filter(type -> Set.of(ArchitectureTest.CORE, ArchitectureTest.STARTER, ArchitectureTest.KIT)
                        .contains(type.getPackageName()))
                .<Class<?>>map(JavaClass::reflect)
                .filter(ApiListingTest::isVisible);
    }

    private static boolean isVisible(Class<?> type) {
        return type == null
                || (!INTERNAL.contains(type)
                        && Modifier.isPublic(type.getModifiers())
                        && isVisible(type.getEnclosingClass()));
    }

    private static String signatures(Class<?> type) {
        StringWriter text = new StringWriter();
        PrintWriter out = new PrintWriter(text);
        String file = type.getResource("/" + type.getName().replace('.', '/') + ".class")
                .toString();
        // Without a class path of its own, each run would open every jar of the tests'.
        String[] arguments = {"-cp", "target/classes", "-protected", "-constants", file};
        assertThat(ToolProvider.findFirst("javap").orElseThrow().run(out, out, arguments))
                .isZero();
        List<String> lines = text.toString()
                .replaceAll("\\b([a-z]+\\.)+(?=[A-Z])", "")
                .lines()
                .toList();
        return lines.subList(2, lines.size() - 1).stream()
                .sorted()
                .collect(joining("\n", type.getName() + "\n" + lines.get(1) + "\n", "\n}"));
    }

    private static Stream<String> autoConfigurations() {
        return ArchitectureTest.PRODUCT.stream()
                .filter(type -> type.isAnnotatedWith(AutoConfiguration.class))
                .map(JavaClass::getName);
    }

    private static Stream<String> meters() {
        var breakers =
                new CircuitBreakerRegistry(CircuitBreakerFactory.builder().build());
        breakers.get("NAME").reconfigure(CircuitBreakerConfig.adaptive());
        breakers.get("RATE")
                .reconfigure(
                        CircuitBreakerConfig.builder().failureRateThreshold(50).build());
        breakers.get("NAME", "KEY");
        var meters = new SimpleMeterRegistry();
        new BreakerMeters(breakers).bindTo(meters);
        return meters.getMeters().stream()
                .map(Meter::getId)
                .map(id -> id.getName() + " " + id.getType() + " "
                        + id.getTags().stream()
                                .map(tag ->
                                        tag.getKey() + "=" + (tag.getKey().equals("name") ? "NAME" : tag.getValue()))
                                .collect(joining(" ")));
    }

    private static Stream<String> jsonFields() {
        return Stream.of(
                        BreakerView.class,
                        BreakerView.Window.class,
                        BreakerView.Refused.class,
                        BreakerCondition.class,
                        BreakerView.Recent.class,
                        BreakerView.Change.class,
                        BreakerView.Key.class,
                        Fleet.Status.class,
                        Fleet.Instance.class)
                .flatMap(view -> Stream.of(view.getRecordComponents())
                        .map(field -> view.getSimpleName() + "." + field.getName() + ": "
                                + field.getType().getSimpleName()));
    }
}
