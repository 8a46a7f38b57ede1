package dev.circuitbreaker.core.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.CircuitBreakerException;
import dev.circuitbreaker.core.testing.Fixture;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.Test;

class FallbackTest extends Fixture {
    private final CircuitBreaker breaker = breaker(config().ignoreExceptions(ArithmeticException.class));
    private final IOException failure = new IOException();

    @Test
    void withoutAnExceptionItAnswersOnlyThisBreakersRefusals() {
        assertThat(breaker.execute(() -> "real", () -> "fallback")).isEqualTo("real");
        assertThatThrownBy(() -> breaker.execute(throwing(failure), () -> "fallback"))
                .isSameAs(failure);
        assertThat(open(breaker).execute(() -> "real", () -> "fallback")).isEqualTo("fallback");
        assertThat(breaker.snapshot().fallbacks()).isEqualTo(1);
    }

    @Test
    void withAnExceptionItAnswersFailuresButNotIgnoredOnes() throws IOException {
        assertThat(breaker.execute(throwing(failure), e -> e.getClass().getSimpleName()))
                .isEqualTo("IOException");
        ArithmeticException ignored = new ArithmeticException();
        assertThatThrownBy(() -> breaker.execute(throwing(ignored), e -> "fallback"))
                .isSameAs(ignored)
                .hasNoSuppressedExceptions();
        assertThat(open(breaker).execute(() -> "real", e -> e.getClass().getSimpleName()))
                .isEqualTo("CircuitBreakerException");
    }

    @Test
    void anInnerRefusalNamesTheInnerBreakerAndIsNoFailure() {
        CircuitBreaker inner = open(CircuitBreaker.of("inner", CircuitBreakerConfig.defaults()));
        assertThatThrownBy(() -> breaker.execute(() -> inner.execute(() -> "real"), () -> "fallback"))
                .hasMessageContaining("'inner'");
        assertThat(breaker.execute(() -> inner.execute(() -> "real"), e -> "fallback"))
                .isEqualTo("fallback");
        assertThat(breaker.snapshot().failures()).isZero();
        assertThat(breaker.snapshot().ignored()).isEqualTo(2);
    }

    @Test
    void whatAFallbackThrowsReachesTheCallerWithTheOriginalAttached() {
        TimeoutException fresh = new TimeoutException();
        assertThatThrownBy(() ->
                        breaker.execute(throwing(failure), e -> throwing(fresh).call()))
                .isSameAs(fresh);
        assertThat(fresh.getSuppressed()).containsExactly(failure);
        assertThatThrownBy(() ->
                        breaker.execute(throwing(failure), e -> throwing(e).call()))
                .isSameAs(failure)
                .hasNoSuppressedExceptions();

        open(breaker);
        for (int i = 0; i < 100; i++) {
            assertThatThrownBy(() -> breaker.execute(() -> "real", throwing(fresh)))
                    .isSameAs(fresh);
        }
        assertThat(fresh.getSuppressed()).hasSize(16).hasAtLeastOneElementOfType(CircuitBreakerException.class);
        assertThat(breaker.snapshot().fallbacks()).isZero();
    }

    @Test
    void runIsExecuteWithoutAResult() throws IOException {
        List<Object> seen = new ArrayList<>();
        breaker.run(() -> seen.add("real"));
        breaker.run(throwing(failure)::call, e -> seen.add(e));
        open(breaker).run(() -> seen.add("refused"), () -> seen.add("fallback"));
        assertThat(seen).containsExactly("real", failure, "fallback");
        assertThatThrownBy(() -> breaker.run(() -> seen.add("refused"))).isInstanceOf(CircuitBreakerException.class);
    }

    @Test
    void aPermitSaysWhetherAFallbackShouldAnswer() {
        CircuitBreaker breaker = breaker(config().ignoreExceptions(ArithmeticException.class));
        assertThat(breaker.tryAcquire().threw(new IOException())).isTrue();
        assertThat(breaker.tryAcquire().threw(new ArithmeticException())).isFalse();
    }

    @Test
    void aFallbackThatRethrowsTheCauseMakesNoCycle() {
        IOException cause = new IOException();
        assertThatThrownBy(() -> breaker(config()).execute(throwing(new IllegalStateException(cause)), failure -> {
                    throw failure.getCause();
                }))
                .isSameAs(cause);
        assertThat(cause.getSuppressed()).isEmpty();
    }
}
