package dev.circuitbreaker.core.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.circuitbreaker.core.CallTimeoutException;
import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.CircuitBreakerFactory;
import dev.circuitbreaker.core.CircuitBreakerSnapshot;
import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.core.ManualTicker;
import dev.circuitbreaker.core.Outcome;
import dev.circuitbreaker.core.OutcomeClassifier;
import dev.circuitbreaker.core.testing.Fixture;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Each case runs for blocking calls and for futures, which must agree. */
class RetriesTest {
    private final ManualTicker ticker = new ManualTicker();
    private final List<Long> startedAt = new ArrayList<>();
    private Outcome verdict = Outcome.FAILURE;
    private CircuitBreaker breaker = breaker(Fixture.config());

    private CircuitBreaker breaker(CircuitBreakerConfig.Builder config) {
        return CircuitBreakerFactory.builder()
                .defaults(config.build())
                .ticker(ticker)
                .classifier(new OutcomeClassifier() {
                    @Override
                    public Outcome ofException(Throwable thrown) {
                        return verdict;
                    }
                })
                .build()
                .create("shop");
    }

    private String failing(int times) {
        startedAt.add(ticker.nanos() / 1_000_000);
        if (startedAt.size() <= times) {
            throw new IllegalStateException("try " + startedAt.size());
        }
        return "ok";
    }

    /** Returns the result, or the message of what its fallback was given. */
    private String call(boolean async, CircuitBreaker through, Supplier<String> body) {
        if (!async) {
            return through.execute(body::get, Exception::getMessage);
        }
        CompletableFuture<String> result = through.executeAsync(
                () -> CompletableFuture.supplyAsync(body, Runnable::run),
                failure -> CompletableFuture.completedFuture(failure.getMessage()));
        for (int i = 0; i < 100 && !result.isDone(); i++) {
            ticker.advance(Duration.ofMillis(100));
        }
        return result.getNow("never ended");
    }

    private void assertTotals(long successes, long failures, long retries) {
        CircuitBreakerSnapshot seen = breaker.snapshot();
        assertThat(List.of(seen.successes(), seen.failures(), seen.retries(), seen.rejected(), seen.ignored()))
                .containsExactly(successes, failures, retries, 0L, 0L);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void onlyACallThatIsDeclaredSafeIsRetriedAndItCountsOnce(boolean async) {
        assertThat(call(async, breaker, () -> failing(3))).isEqualTo("try 1");
        assertThat(call(async, breaker.idempotent(), () -> failing(3))).isEqualTo("ok");
        assertTotals(1, 1, 2);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theCallerGetsTheLastFailureAndFiveCallsOpenIt(boolean async) {
        for (int i = 1; i <= 5; i++) {
            assertThat(breaker.getState()).isEqualTo(CircuitState.CLOSED);
            assertThat(call(async, breaker.idempotent(), () -> failing(99))).isEqualTo("try " + 3 * i);
        }
        assertThat(breaker.getState()).isEqualTo(CircuitState.OPEN);
        assertTotals(0, 5, 10);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aBreakerThatOpensEndsTheTriesWithTheRealFailure(boolean async) {
        assertThat(call(async, breaker.idempotent(), () -> {
                    breaker.forceOpen();
                    return failing(9);
                }))
                .isEqualTo("try 1");
        assertTotals(0, 1, 0);
    }

    @Test
    void soDoesOneThatOpensDuringThePauseAndAFallbackForRefusalsDoesNotAnswer() {
        var result = breaker.idempotent()
                .executeAsync(
                        () -> CompletableFuture.completedFuture(failing(9)),
                        () -> CompletableFuture.completedFuture("refused"));
        breaker.forceOpen();
        ticker.advance(Duration.ofSeconds(1));
        assertThatThrownBy(result::join).hasRootCauseMessage("try 1");
        assertTotals(0, 1, 0);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theBudgetEndsAStormAndSuccessesFillIt(boolean async) {
        breaker = breaker(Fixture.config().failureThreshold(10_000));
        IntStream.range(0, 500).forEach(i -> call(async, breaker.idempotent(), () -> failing(10_000)));
        assertTotals(0, 500, 100);
        Fixture.succeed(breaker, 4);
        IntStream.range(0, 5).forEach(i -> call(async, breaker.idempotent(), () -> failing(10_000)));
        assertTotals(4, 505, 102);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void retriesInsideRetriesDoNotMultiply(boolean async) {
        CircuitBreaker inner = breaker(Fixture.config()).idempotent();
        assertThat(call(async, breaker.idempotent(), () -> inner.execute(() -> failing(99))))
                .isEqualTo("try 3");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aBadValueIsRetriedAndTheLastIsReturned(boolean async) {
        breaker = breaker(Fixture.config().recordResult(result -> true));
        assertThat(call(async, breaker.idempotent(), () -> failing(0) + startedAt.size()))
                .isEqualTo("ok3");
        assertTotals(0, 1, 2);
    }

    @Test
    void nothingIsRetriedThatIsNoFailureOrWhereTheSettingsForbidIt() {
        for (var config : List.of(
                Fixture.config().maxAttempts(1),
                Fixture.config().mode(CircuitBreakerConfig.Mode.OBSERVE),
                Fixture.config().ignoreExceptions(IllegalStateException.class),
                Fixture.config().recordExceptions(IOException.class),
                Fixture.config().callTimeout(Duration.ofMillis(150)))) {
            startedAt.clear();
            assertThatThrownBy(() -> breaker(config).idempotent().execute(() -> failing(9)))
                    .hasMessage("try 1");
        }
    }

    @ParameterizedTest
    @CsvSource({"0,'[0, 100, 900]'", "2,'[0, 2000, 4000]'", "4,[0]"})
    void pausesGrowAndObeyARetryAfter(int seconds, String starts) {
        verdict = Outcome.failure(Duration.ofSeconds(seconds));
        call(true, breaker.idempotent(), () -> failing(9));
        assertThat(startedAt).hasToString(starts);
    }

    @Test
    void hungTriesAreGivenUpAndTheLastHasAllThatIsLeft() {
        breaker = breaker(Fixture.config()
                .attemptTimeout(Duration.ofMillis(150))
                .callTimeout(Duration.ofSeconds(2))
                .maxConcurrentCalls(1));
        List<CompletableFuture<String>> tries = new ArrayList<>();
        var result = breaker.idempotent().executeAsync(() -> {
            failing(0);
            tries.add(new CompletableFuture<>());
            return tries.get(tries.size() - 1);
        });
        ticker.advance(Duration.ofMillis(1999));
        assertThat(startedAt).containsExactly(0L, 150L, 300L);
        assertThat(result).isNotDone();
        ticker.advance(Duration.ofMillis(1));
        assertThatThrownBy(result::join).hasCauseInstanceOf(CallTimeoutException.class);
        assertThat(tries).allMatch(CompletableFuture::isCancelled);
        assertTotals(0, 1, 2);
        Fixture.assertSlots(breaker, 0, 1);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aBlockingTryIsInterruptedAndItsAnswerStandsIfItIgnoresThat(boolean obeys) throws InterruptedException {
        breaker = breaker(Fixture.config().attemptTimeout(Duration.ofMillis(150)));
        String result = breaker.idempotent().execute(() -> {
            failing(0);
            ticker.advance(Duration.ofSeconds(1));
            if (obeys && Thread.interrupted()) {
                throw new InterruptedException();
            }
            return "try " + startedAt.size();
        });
        assertThat(result).isEqualTo(obeys ? "try 3" : "try 1");
        assertThat(Thread.interrupted()).isFalse();
        assertTotals(1, 0, obeys ? 2 : 0);
    }

    @Test
    void aCallerWhoLeavesEndsTheTries() {
        breaker.idempotent()
                .executeAsync(() -> CompletableFuture.completedFuture(failing(9)))
                .cancel(true);
        ticker.advance(Duration.ofSeconds(10));
        assertThatThrownBy(() -> breaker.idempotent().execute(() -> {
                    Thread.currentThread().interrupt();
                    return failing(9);
                }))
                .hasMessage("try 2");
        assertThat(Thread.interrupted()).isTrue();
        assertTotals(0, 2, 0);
    }

    @Test
    void aBadValueIsClosedIfItsCallerLeavesDuringThePause() {
        breaker = breaker(Fixture.config().recordResult(result -> true));
        AtomicInteger closed = new AtomicInteger();
        AutoCloseable response = closed::incrementAndGet;
        breaker.idempotent()
                .executeAsync(() -> CompletableFuture.completedFuture(response))
                .cancel(true);
        ticker.advance(Duration.ofSeconds(10));
        assertThat(closed).hasValue(1);
    }

    @Test
    void aTryThatHasAlreadyCountedAsSlowIsNotGivenUp() {
        breaker = breaker(
                Fixture.config().slowCallThreshold(Duration.ofSeconds(1)).attemptTimeout(Duration.ofSeconds(2)));
        CompletableFuture<String> source = new CompletableFuture<>();
        var result = breaker.idempotent().executeAsync(() -> source);
        ticker.advance(Duration.ofSeconds(5));
        source.complete("late");
        assertThat(result).isCompletedWithValue("late");
    }

    @Test
    void aCallInsideATryThatIsGivenUpDoesNotCountBesideIt() {
        breaker = breaker(Fixture.config().attemptTimeout(Duration.ofSeconds(1)).callTimeout(Duration.ofSeconds(5)));
        var result = breaker.idempotent().executeAsync(() -> breaker.executeAsync(CompletableFuture<String>::new));
        ticker.advance(Duration.ofSeconds(10));
        assertThat(result).isCompletedExceptionally();
        assertTotals(0, 1, 2);
    }

    @Test
    void aTryIsNotGivenUpIfACallThatWaitsWouldTakeItsSlot() {
        breaker = breaker(Fixture.config()
                .maxConcurrentCalls(1)
                .maxWait(Duration.ofSeconds(5))
                .attemptTimeout(Duration.ofMillis(100))
                .callTimeout(Duration.ofSeconds(5)));
        CompletableFuture<String> slow = new CompletableFuture<>();
        CompletableFuture<String> result = breaker.idempotent().executeAsync(() -> slow);
        CompletableFuture<String> waiting = breaker.executeAsync(() -> slow);
        ticker.advance(Duration.ofMillis(150));
        slow.complete("ok");
        assertThat(List.of(result, waiting)).allMatch(call -> "ok".equals(call.getNow(null)));
    }
}
