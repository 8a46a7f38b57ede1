package dev.circuitbreaker.core.engine;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerException;
import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.core.Permit;
import dev.circuitbreaker.core.testing.Fixture;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.junit.jupiter.api.Test;

class AsyncTest extends Fixture {
    @Test
    void aFallbackThatThrowsAtOnceFailsTheFuture() {
        CompletableFuture<String> call = open(breaker(config())).executeAsync(CompletableFuture::new, cause -> {
            throw new IllegalStateException();
        });

        assertThat(call).isCompletedExceptionally();
        assertThat(call.handle((value, thrown) -> thrown).join()).isInstanceOf(IllegalStateException.class);
    }

    private final CircuitBreaker breaker =
            breaker(config().halfOpenMaxAttempts(1).recordResult(value -> !((String) value).startsWith("ok")));
    private final CompletableFuture<String> source = new CompletableFuture<>();
    private final IOException failure = new IOException();

    private static Throwable error(CompletableFuture<?> future) {
        return future.handle((value, thrown) -> thrown).getNow(null);
    }

    @Test
    void aDependentStagesFailureArrivesUnwrapped() {
        CompletableFuture<String> result = breaker.executeAsync(
                () -> source.thenApply(String::trim),
                e -> completedFuture(e.getClass().getSimpleName()));
        assertThat(breaker.snapshot().failures()).isZero();
        source.completeExceptionally(failure);
        assertThat(result).isCompletedWithValue("IOException");
        assertThat(breaker.snapshot().lastFailure()).hasValue("java.io.IOException");
        assertThat(breaker.snapshot().fallbacks()).isEqualTo(1);
    }

    @Test
    void aFallbackWithoutAnExceptionAnswersOnlyRefusals() {
        assertThat(error(breaker.<String>executeAsync(() -> failedFuture(failure), () -> completedFuture("fallback"))))
                .isSameAs(failure);
        open(breaker);
        assertThat(breaker.executeAsync(() -> source, () -> completedFuture("fallback")))
                .isCompletedWithValue("fallback");
        assertThat(error(breaker.executeAsync(() -> source))).isInstanceOf(CircuitBreakerException.class);
        assertThat(error(breaker.executeAsync(() -> source, e -> failedFuture(failure))))
                .isSameAs(failure);
        assertThat(failure.getSuppressed()).singleElement().isInstanceOf(CircuitBreakerException.class);
    }

    @Test
    void cancellingAProbePassesThroughAndFreesItsSlot() {
        CompletableFuture<String> result = halfOpen(breaker).executeAsync(() -> source);
        assertThat(breaker.canExecute()).isFalse();
        result.cancel(true);
        assertThat(source).isCancelled();
        assertThat(breaker.canExecute()).isTrue();

        breaker.executeAsync(() -> new CompletableFuture<String>().minimalCompletionStage())
                .cancel(true);
        assertThat(breaker.canExecute())
                .as("even if the source cannot be cancelled")
                .isTrue();
        assertThat(breaker.snapshot().ignored()).isEqualTo(2);
    }

    @Test
    void aStageThatSomebodyElseCancelsIsAFailureWithAFallback() {
        CompletableFuture<String> result = breaker.executeAsync(() -> source, e -> completedFuture("fallback"));

        source.cancel(true);

        assertThat(result).isCompletedWithValue("fallback");
        assertThat(breaker.snapshot().failures()).isOne();
    }

    @Test
    void everyOddEndingEndsTheCallAndItCanStillClose() {
        assertThat(error(breaker.executeAsync(() -> null))).hasMessageContaining("null in place of a CompletionStage");
        halfOpen(breaker);
        assertThat(error(breaker.executeAsync(() -> {
                    throw new IllegalStateException(new InterruptedException());
                })))
                .hasCauseInstanceOf(InterruptedException.class);
        assertThat(error(breaker.<String>executeAsync(
                        () -> failedFuture(new LinkageError()), e -> completedFuture("fallback"))))
                .isInstanceOf(LinkageError.class);
        assertThat(breaker.executeAsync(() -> completedFuture(42)))
                .as("the predicate throws")
                .isCompletedWithValue(42);
        for (int i = 0; i < 3; i++) {
            assertThat(breaker.executeAsync(() -> completedFuture("ok"))).isCompletedWithValue("ok");
        }
        assertThat(breaker.getState()).isEqualTo(CircuitState.CLOSED);
    }

    @Test
    void aStreamIsTimedToItsFirstItemWhichIsAProbesSuccess() {
        CircuitBreaker timed = breaker(config().successThreshold(1).slowCallThreshold(Duration.ofSeconds(1)));
        List<Permit> streams = acquire(timed, 4);
        streams.get(0).responded();
        streams.get(1).responded();
        clock.millis(1001);
        streams.get(2).responded();
        clock.seconds(60);
        assertThat(timed.snapshot().failures()).isEqualTo(2);
        streams.get(3).responded();
        streams.get(1).failure(failure);
        streams.forEach(Permit::success);
        assertThat(List.of(timed.snapshot().successes(), timed.snapshot().failures()))
                .containsExactly(1L, 3L);

        halfOpen(timed).tryAcquire().responded();
        assertThat(timed.getState()).isEqualTo(CircuitState.CLOSED);
    }

    @Test
    void aCallersTimeoutIsAFailureAndCancelsTheSource() {
        CircuitBreaker timed = breaker(config().failureThreshold(1));
        CompletableFuture<String> hanging = new CompletableFuture<>();
        CompletableFuture<String> call = timed.executeAsync(() -> hanging).orTimeout(0, TimeUnit.SECONDS);
        assertThat(call)
                .failsWithin(Duration.ofMinutes(1))
                .withThrowableThat()
                .withCauseInstanceOf(TimeoutException.class);
        assertThat(hanging.handle((value, thrown) -> hanging.isCancelled()))
                .succeedsWithin(Duration.ofMinutes(1))
                .isEqualTo(true);
        assertThat(timed.getState()).isEqualTo(CircuitState.OPEN);
        assertThat(List.of(timed.snapshot().failures(), timed.snapshot().ignored()))
                .containsExactly(1L, 0L);
    }

    @Test
    void circularCausesFailTheCallOnce() {
        CircuitBreaker probing = halfOpen(breaker(config().failureThreshold(1)));
        CompletionException first = new CompletionException("first") {
            private static final long serialVersionUID = 1;
        };
        first.initCause(new CompletionException(first));
        assertThat(probing.executeAsync(() -> CompletableFuture.<String>failedFuture(first))
                        .isCompletedExceptionally())
                .isTrue();
        assertThat(probing.snapshot().failures()).isEqualTo(2);
        assertThat(probing.getState()).isEqualTo(CircuitState.OPEN);
    }
}
