package dev.circuitbreaker.core.engine;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.testing.Fixture;
import java.util.logging.Level;
import java.util.logging.Logger;
import java.util.regex.Pattern;
import org.jetbrains.lincheck.datastructures.ManagedStrategyGuaranteeKt;
import org.jetbrains.lincheck.datastructures.ModelCheckingOptions;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;

/**
 * What the Lincheck tests share. They explore further under the {@code thorough} profile. They use JUnit's assertions,
 * because Lincheck calls {@code equals} on every receiver and AssertJ's throw on that.
 */
@Tag("interleavings")
abstract class ModelChecking {
    private static final boolean THOROUGH = Boolean.getBoolean("thorough");
    private static final Logger LOG = Logger.getLogger(CircuitBreaker.class.getName());

    /** Immutable values, text and statistics decide nothing, and switching threads inside them wastes most runs. */
    private static final Pattern UNINTERESTING = Pattern.compile(
            "java\\.(time|text|util\\.(logging|regex|Optional|Formatter|concurrent\\.(TimeUnit|atomic\\.LongAdder))).*"
                    + "|.*\\.(CircuitBreakerConfig.*|Causes|Checks|Command|Outcome|Text|Transition)");

    @BeforeAll
    static void prepare() {
        LOG.setLevel(Level.OFF);
        // Lincheck takes the first loading of locale data, for the adaptive rule's reason, for a hang.
        Fixture.open(CircuitBreaker.of("warm-up", CircuitBreakerConfig.adaptive()));
    }

    @AfterAll
    static void restore() {
        LOG.setLevel(null);
    }

    static int effort(int quick, int thorough) {
        return THOROUGH ? thorough : quick;
    }

    static ModelCheckingOptions options() {
        return new ModelCheckingOptions()
                .addGuarantee(ManagedStrategyGuaranteeKt.forClasses(
                                name -> UNINTERESTING.matcher(name).matches())
                        .allMethods()
                        .ignore())
                // A walk through a window would otherwise pass for a hang.
                .loopBound(1000)
                .threads(2)
                .actorsBefore(0);
    }
}
