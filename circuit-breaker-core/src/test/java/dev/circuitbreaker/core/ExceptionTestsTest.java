package dev.circuitbreaker.core;

import static org.assertj.core.api.Assertions.assertThat;

import dev.circuitbreaker.core.testing.Fixture;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.TimeoutException;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ExceptionTestsTest extends Fixture {
    private static Predicate<Throwable> says(String message) {
        return thrown -> message.equals(thrown.getMessage());
    }

    @Test
    void testsAddToTheListsAndSeeCauses() {
        CircuitBreaker breaker = breaker(config()
                .failureThreshold(100)
                .ignoreExceptions(ArithmeticException.class)
                .ignoreException(says("mine"))
                .ignoreException(says("also mine"))
                .recordExceptions(TimeoutException.class)
                .recordException(says("down"))
                .recordException(says("also down"))
                .build()
                .toBuilder());
        Stream.of(
                        new ArithmeticException("down"),
                        new IOException("mine"),
                        new IOException("down", new IOException("also mine")),
                        new TimeoutException(),
                        new IOException(new IOException("down")),
                        new IOException("also down"),
                        new IOException("no"))
                .forEach(thrown -> callThrowing(breaker, thrown));
        CircuitBreakerSnapshot seen = breaker.snapshot();
        assertThat(List.of(seen.ignored(), seen.failures(), seen.successes())).containsExactly(3L, 3L, 1L);
    }

    @Test
    void aTestAloneMakesOtherExceptionsSuccesses() {
        CircuitBreaker breaker = breaker(config().recordException(says("down")));
        callThrowing(breaker, new IOException("no"));
        assertThat(breaker.snapshot().successes()).isOne();
    }

    @Test
    void aTestThatThrowsHarmsNoCaller() {
        CircuitBreaker breaker =
                breaker(config().ignoreException(thrown -> thrown.getMessage().isEmpty()));
        callThrowing(breaker, new IOException());
        assertThat(breaker.snapshot().ignored()).isOne();
    }

    @Test
    void settingsWithATestDifferFromThoseWithout() {
        assertThat(config().recordException(says("a")).build()).isNotEqualTo(config().build());
        assertThat(config().ignoreException(says("a")).build()).isNotEqualTo(config().build());
    }
}
