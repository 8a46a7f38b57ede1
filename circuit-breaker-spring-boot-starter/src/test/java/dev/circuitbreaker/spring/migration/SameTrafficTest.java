package dev.circuitbreaker.spring.migration;

import static org.assertj.core.api.Assertions.assertThat;
import static org.springframework.test.util.ReflectionTestUtils.invokeMethod;

import dev.circuitbreaker.core.CircuitBreaker;
import java.io.File;
import java.io.IOException;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.core.env.PropertySource;

/** Resilience4j on the old keys and our breaker on the printed ones meet the same calls at the same times. */
class SameTrafficTest extends Translations {
    private static final String THEIRS = "io.github.resilience4j.";
    private static final int CALLS_A_SECOND = 10;
    private static final int CALLS = 2 * 3600 * CALLS_A_SECOND;

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            0.02 | instances: {shop: {register-health-indicator: true}}
            0.35 | instances: {shop: {failureRateThreshold: 80, slidingWindowSize: 20, waitDurationInOpenState: 30s}}
            0.10 | instances: {shop: {slidingWindowSize: 5, waitDurationInOpenState: 10000, permittedNumberOfCallsInHalfOpenState: 3}}
            0.20 | instances: {shop: {slidingWindowType: TIME_BASED, slidingWindowSize: 10, minimumNumberOfCalls: 5, waitDurationInOpenState: 5s}}
            0.50 | instances: {shop: {failureRateThreshold: 100, slidingWindowSize: 10, waitDurationInOpenState: 20s}}
            0.45 | instances: {shop: {slidingWindowSize: 30, waitDurationInOpenState: 5s}}
            0.05 | instances: {shop: {slidingWindowSize: 20, waitDurationInOpenState: 5s, enableExponentialBackoff: true, exponentialBackoffMultiplier: 2, exponentialMaxWaitDurationInOpenState: 30s}}
            0.25 | configs: {default: {failureRateThreshold: 20, slidingWindowSize: 40}}, instances: {shop: {waitDurationInOpenState: 15s}}
            0.25 | configs: {default: {failureRateThreshold: 20}, a: {slidingWindowSize: 40}}, instances: {shop: {baseConfig: a}}
            0.25 | configs: {default: {failureRateThreshold: 20}, a: {baseConfig: default}}, instances: {shop: {baseConfig: a}}
            0.25 | configs: {default: {failureRateThreshold: 20}, shop: {slidingWindowSize: 40}}, instances: {shop: {minimumNumberOfCalls: 30}}
            """)
    void theShareRefusedAgreesWithinATenth(double usualErrors, String keys) throws Exception {
        PropertySource<?> source = load("resilience4j.circuitbreaker: {" + keys + "}");
        List<URL> jars = new ArrayList<>();
        for (String jar : Files.readString(Path.of("target/resilience4j.classpath"))
                .strip()
                .split(File.pathSeparator, -1)) {
            jars.add(Path.of(jar).toUri().toURL());
        }
        try (URLClassLoader loader =
                new URLClassLoader(jars.toArray(URL[]::new), getClass().getClassLoader())) {
            Object theirs = theirBreaker(loader, source);
            Class<?> api = loader.loadClass(THEIRS + "circuitbreaker.CircuitBreaker");
            Method acquire = api.getMethod("tryAcquirePermission");
            Method onSuccess = api.getMethod("onSuccess", long.class, TimeUnit.class);
            Method onError = api.getMethod("onError", long.class, TimeUnit.class, Throwable.class);
            List<CircuitBreaker> pasted = new ArrayList<>();
            paste(
                    translate(source),
                    registry -> pasted.add(registry.find("shop").orElseThrow()));
            CircuitBreaker ours = pasted.get(0);

            Random random = new Random(1);
            IOException failure = new IOException();
            int theyRefused = 0;
            int weRefused = 0;
            for (int call = 0; call < CALLS; call++) {
                clock.advance(Duration.ofMillis(1 + random.nextInt(2000 / CALLS_A_SECOND)));
                // An outage of about three minutes in every ten.
                boolean fails = random.nextDouble() < usualErrors || call / (60 * CALLS_A_SECOND) % 10 >= 7;
                if (!(boolean) acquire.invoke(theirs)) {
                    theyRefused++;
                } else if (fails) {
                    onError.invoke(theirs, 0L, TimeUnit.SECONDS, failure);
                } else {
                    onSuccess.invoke(theirs, 0L, TimeUnit.SECONDS);
                }
                if (!ours.canExecute()) {
                    weRefused++;
                } else if (fails) {
                    ours.tryAcquire().failure(failure);
                } else {
                    ours.tryAcquire().success();
                }
            }
            System.out.println("Refused " + weRefused + " here and " + theyRefused + " there: " + keys);
            assertThat(theyRefused).isGreaterThan(CALLS / 10);
            assertThat(weRefused).isBetween(theyRefused * 9 / 10, theyRefused * 11 / 10);
        }
    }

    /** Builds it as its starter does, so that its own code resolves the configs. */
    private Object theirBreaker(ClassLoader loader, PropertySource<?> source) throws Exception {
        Object properties = new Binder(ConfigurationPropertySources.from(source))
                .bindOrCreate(
                        "resilience4j.circuitbreaker",
                        Bindable.of(loader.loadClass(THEIRS
                                + "common.circuitbreaker.configuration.CommonCircuitBreakerConfigurationProperties")));
        Object instance = invokeMethod(properties, "getBackendProperties", "shop");
        Object customizers = loader.loadClass(THEIRS + "common.CompositeCustomizer")
                .getConstructor(List.class)
                .newInstance(List.of());
        Object config = invokeMethod(properties, "createCircuitBreakerConfig", "shop", instance, customizers);
        Object builder = invokeMethod(config.getClass(), "from", config);
        invokeMethod(builder, "clock", new FakeClock());
        Object timed = invokeMethod(builder, "build");
        return loader.loadClass(THEIRS + "circuitbreaker.CircuitBreaker")
                .getMethod("of", String.class, config.getClass())
                .invoke(null, "shop", timed);
    }

    private final class FakeClock extends Clock {
        @Override
        public Instant instant() {
            return Instant.EPOCH.plusSeconds(1000).plusNanos(clock.nanos());
        }

        @Override
        public ZoneId getZone() {
            return ZoneOffset.UTC;
        }

        @Override
        public Clock withZone(ZoneId zone) {
            return this;
        }
    }
}
