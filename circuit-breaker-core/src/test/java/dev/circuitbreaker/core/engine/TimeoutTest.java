package dev.circuitbreaker.core.engine;

import static dev.circuitbreaker.core.CircuitBreakerConfig.Mode.OBSERVE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.circuitbreaker.core.CallTimeoutException;
import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.CircuitBreakerSnapshot;
import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.core.ManualTicker;
import dev.circuitbreaker.core.Permit;
import dev.circuitbreaker.core.Permits;
import dev.circuitbreaker.core.testing.Fixture;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Time passes inside the operation, so the timeout comes at an exact point of it. */
class TimeoutTest extends Fixture {
    static final Duration LIMIT = Duration.ofSeconds(2);

    final ManualTicker ticker = new ManualTicker();

    CircuitBreaker timed(CircuitBreakerConfig.Builder config) {
        return factory(config.callTimeout(LIMIT)).ticker(ticker).build().create("shop");
    }

    /** As a blocking method does, it throws if it has been interrupted. */
    String waitFor(Duration time) throws InterruptedException {
        ticker.advance(time);
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
        return "done";
    }

    static void assertCounted(CircuitBreaker breaker, long successes, long failures) {
        CircuitBreakerSnapshot totals = breaker.snapshot();
        assertThat(List.of(totals.successes(), totals.failures(), totals.ignored()))
                .containsExactly(successes, failures, 0L);
    }

    @AfterEach
    void noInterruptIsLeft() {
        ticker.advance(Duration.ofDays(1));
        assertThat(Thread.interrupted()).isFalse();
    }

    @Test
    void aCallThatEndsInTimeIsLeftAlone() throws Exception {
        CircuitBreaker breaker = timed(config());
        assertThat(breaker.execute(() -> waitFor(LIMIT.minusNanos(1)))).isEqualTo("done");
        callThrowing(breaker, new IOException());
        ticker.advance(LIMIT);
        assertCounted(breaker, 1, 1);
    }

    @Test
    void aBlockingCallIsInterruptedAndIsOneFailureWhateverTheListsSay() {
        CircuitBreaker breaker =
                timed(config().recordExceptions(IOException.class).slowCallThreshold(LIMIT.dividedBy(2)));
        assertThatThrownBy(() -> breaker.execute(() -> waitFor(LIMIT)))
                .hasMessage("Circuit breaker 'shop' ended a call after 2s")
                .hasCauseInstanceOf(InterruptedException.class)
                .isInstanceOfSatisfying(CallTimeoutException.class, timeout -> {
                    assertThat(timeout.getServiceName()).isEqualTo("shop");
                    assertThat(timeout.getTimeout()).isEqualTo(LIMIT);
                });
        assertCounted(breaker, 0, 1);
    }

    @Test
    void onlyAFallbackThatTakesTheExceptionAnswersIt() throws Exception {
        CircuitBreaker breaker = timed(config().recordExceptions(IOException.class));
        assertThatThrownBy(() -> breaker.execute(() -> waitFor(LIMIT), () -> "refused"))
                .isInstanceOf(CallTimeoutException.class);
        assertThat(breaker.execute(() -> waitFor(LIMIT), cause -> waitFor(LIMIT)))
                .isEqualTo("done");
        assertThat(breaker.snapshot().lastFailure()).hasValue(CallTimeoutException.class.getName());
    }

    @Test
    void aCallThatIgnoresTheInterruptFailsAtOnceKeepsItsSlotAndGivesItsValue() {
        CircuitBreaker breaker = timed(config().failureThreshold(1).maxConcurrentCalls(2));
        String value = breaker.execute(() -> {
            ticker.advance(LIMIT);
            assertThat(announced()).containsExactly(CircuitState.OPEN);
            assertSlots(breaker, 1, 2);
            return "charged";
        });
        assertThat(value).isEqualTo("charged");
        assertSlots(breaker, 0, 2);
        assertCounted(breaker, 0, 1);
    }

    @Test
    void anErrorIsNotWrapped() {
        Error error = new StackOverflowError();
        CircuitBreaker breaker = timed(config());
        assertThatThrownBy(() -> breaker.run(() -> {
                    ticker.advance(LIMIT);
                    throw error;
                }))
                .isSameAs(error);
    }

    @Test
    void somebodyElsesInterruptIsKept() {
        CircuitBreaker breaker = timed(config());
        Thread.currentThread().interrupt();
        assertThatThrownBy(() -> breaker.execute(() -> waitFor(LIMIT))).isInstanceOf(CallTimeoutException.class);
        assertThat(Thread.interrupted()).isTrue();

        Thread.currentThread().interrupt();
        assertThatThrownBy(() -> breaker.execute(() -> waitFor(Duration.ZERO)))
                .isInstanceOf(InterruptedException.class);
    }

    @Test
    void anInnerTimeoutLeavesTheOuterCallInterruptedOnlyIfThatHasTimedOutToo() {
        CircuitBreaker inner = timed(config());
        CircuitBreaker outer = CircuitBreaker.of(
                "outer", config().callTimeout(LIMIT.multipliedBy(2)).build(), ticker);
        outer.run(() -> {
            inner.run(() -> ticker.advance(LIMIT));
            assertThat(Thread.currentThread().isInterrupted()).isFalse();
            inner.run(() -> ticker.advance(LIMIT.multipliedBy(2)));
            assertThat(Thread.currentThread().isInterrupted()).isTrue();
        });
        assertCounted(outer, 0, 1);
        assertCounted(inner, 0, 2);
    }

    @Test
    void aProbeThatTimesOutOpensTheBreakerAgain() {
        CircuitBreaker breaker = open(timed(config()));
        ticker.advance(Duration.ofSeconds(30));
        breaker.run(() -> ticker.advance(LIMIT.multipliedBy(3)));
        assertThat(retryAfter(breaker)).isEqualTo(Duration.ofSeconds(26));
    }

    @Test
    void observeModeCountsTheFailureAndEndsNothing() throws Exception {
        CircuitBreaker breaker = timed(config().mode(OBSERVE));
        CompletableFuture<String> source = new CompletableFuture<>();
        CompletableFuture<String> result = breaker.executeAsync(() -> source);
        assertThat(breaker.execute(() -> waitFor(LIMIT))).isEqualTo("done");
        source.complete("late");
        assertThat(result).isCompletedWithValue("late");
        assertCounted(breaker, 0, 2);
    }

    @Test
    void aTimeoutThatIsSetLaterReachesABreakerOnItsFastPath() {
        CircuitBreaker breaker = CircuitBreaker.of("shop", config().build(), ticker);
        succeed(breaker, 3);
        breaker.reconfigure(config().callTimeout(LIMIT).build());
        succeed(breaker, 3);
        assertThatThrownBy(() -> breaker.execute(() -> waitFor(LIMIT))).isInstanceOf(CallTimeoutException.class);
        assertThat(breaker.getConfig().toBuilder().build().toMap()).containsEntry("call-timeout", "2s");
    }

    @Test
    void aFutureFailsOnTimeAndItsSourceIsCancelled() {
        CircuitBreaker breaker = timed(config().maxConcurrentCalls(1).failureThreshold(1));
        CompletableFuture<String> source = new CompletableFuture<>();
        CompletableFuture<String> result =
                breaker.executeAsync(() -> source, () -> CompletableFuture.completedFuture("refused"));
        ticker.advance(LIMIT.minusNanos(1));
        assertThat(result).isNotDone();
        ticker.advance(Duration.ofNanos(1));
        assertThatThrownBy(() -> result.getNow("")).hasCauseInstanceOf(CallTimeoutException.class);
        assertThat(source).isCancelled();
        assertThat(announced()).containsExactly(CircuitState.OPEN);
        assertSlots(breaker, 0, 1);
        assertCounted(breaker, 0, 1);
    }

    @Test
    void aSourceThatCannotBeCancelledKeepsItsSlotAndGetsNoSecondFallback() {
        CircuitBreaker breaker = timed(config().maxConcurrentCalls(1));
        CompletableFuture<String> source = new CompletableFuture<>();
        List<Exception> causes = new ArrayList<>();
        CompletableFuture<String> fallback = new CompletableFuture<>();
        CompletableFuture<String> result = breaker.executeAsync(source::minimalCompletionStage, cause -> {
            causes.add(cause);
            return fallback;
        });
        ticker.advance(LIMIT);
        assertSlots(breaker, 1, 1);
        source.completeExceptionally(new IOException());
        assertSlots(breaker, 0, 1);
        fallback.complete("fallback");
        assertThat(result).isCompletedWithValue("fallback");
        assertThat(causes).singleElement().isInstanceOf(CallTimeoutException.class);
        assertCounted(breaker, 0, 1);
    }

    @Test
    void aStageThatComesAfterItsTimeIsCancelled() {
        CompletableFuture<String> source = new CompletableFuture<>();
        CompletableFuture<String> result = timed(config()).executeAsync(() -> {
            ticker.advance(LIMIT);
            return source;
        });
        assertThat(result).isCompletedExceptionally();
        assertThat(source).isCancelled();
    }

    @Test
    void aStreamIsTimedToItsFirstItem() {
        CircuitBreaker breaker = timed(config());
        List<String> timeouts = new ArrayList<>();
        Permit permit = Permits.of(Gate.of(breaker).enter(Call.Style.ASYNC));
        Permits.callOf(permit).onTimeout(() -> timeouts.add("late"));
        permit.responded();
        ticker.advance(LIMIT);
        permit.success();
        assertThat(timeouts).isEmpty();
        assertCounted(breaker, 1, 0);
    }

    @Test
    void withNoTimeoutAPermitEndsNothing() throws Throwable {
        Permit permit = CircuitBreaker.of("shop", config().build(), ticker).acquire();
        List<String> timeouts = new ArrayList<>();
        Permits.callOf(permit).onTimeout(() -> timeouts.add("late"));
        assertThat(Permits.callOf(permit).run(() -> waitFor(LIMIT))).isEqualTo("done");
        assertThat(timeouts).isEmpty();
    }

    @Test
    void badDurationsAreRefused() {
        assertThatThrownBy(() -> config().callTimeout(Duration.ZERO)).hasMessageContaining("call-timeout");
        assertThatThrownBy(() -> ticker.advance(Duration.ofNanos(-1))).isInstanceOf(IllegalArgumentException.class);
        assertThat(ticker.nanos()).isZero();
    }
}
