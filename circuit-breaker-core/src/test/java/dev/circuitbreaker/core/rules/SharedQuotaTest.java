package dev.circuitbreaker.core.rules;

import static dev.circuitbreaker.core.CircuitState.CLOSED;
import static dev.circuitbreaker.core.CircuitState.OPEN;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import dev.circuitbreaker.core.BackgroundWork;
import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.CircuitBreakerFactory;
import dev.circuitbreaker.core.CircuitState;
import dev.circuitbreaker.core.ManualTicker;
import dev.circuitbreaker.core.Outcome;
import dev.circuitbreaker.core.OutcomeClassifier;
import java.io.IOException;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/** What 429s do to the default rule when background work may be their cause. */
class SharedQuotaTest {
    private static final BackgroundWork WORK = BackgroundWork.waitingUpTo(Duration.ofMinutes(1));

    private final Exception tooMany = new IOException();
    private final ManualTicker ticker = new ManualTicker();
    private CircuitBreaker breaker = breaker(CircuitBreakerConfig.builder());

    private CircuitBreaker breaker(CircuitBreakerConfig.Builder config) {
        return CircuitBreakerFactory.builder()
                .defaults(config.build())
                .ticker(ticker)
                .classifier(new OutcomeClassifier() {
                    @Override
                    public Outcome ofException(Throwable thrown) {
                        return thrown == tooMany ? Outcome.failure(Duration.ZERO) : Outcome.FAILURE;
                    }
                })
                .build()
                .create("shop");
    }

    private void sendItem() {
        assertThat(WORK.execute(() -> breaker.executeAsync(() -> completedFuture("item"))))
                .isCompleted();
    }

    private CircuitState afterFive(Exception failure) {
        for (int i = 0; i < 5; i++) {
            breaker.acquire().threw(failure);
        }
        return breaker.getState();
    }

    @Test
    void theyOpenItOnlyOnceTheWorkHasPausedForTwoSeconds() {
        sendItem();
        ticker.advance(Duration.ofMillis(1999));
        assertThat(afterFive(tooMany)).isEqualTo(CLOSED);

        ticker.advance(Duration.ofMillis(1));
        assertThat(afterFive(tooMany)).isEqualTo(OPEN);
    }

    @Test
    void theyOpenItOnceFourPausesHaveNotHelped() {
        sendItem();
        for (int round = 0; round < 4; round++) {
            assertThat(afterFive(tooMany)).isEqualTo(CLOSED);
            ticker.advance(Duration.ofMillis(125L << round));
        }

        assertThat(afterFive(tooMany)).isEqualTo(OPEN);
    }

    @Test
    void otherFailuresOpenItAtOnce() {
        sendItem();

        assertThat(afterFive(new IOException())).isEqualTo(OPEN);
    }

    @Test
    void theyOpenItAtOnceWhereNoBackgroundWorkHasRun() {
        breaker = breaker(CircuitBreakerConfig.builder().maxConcurrentCalls(1).maxWait(Duration.ofSeconds(1)));
        breaker.run(() -> {});

        assertThat(afterFive(tooMany)).isEqualTo(OPEN);
    }

    @Test
    void theyOpenItAtOnceWhereNothingIsPaused() {
        breaker = breaker(CircuitBreakerConfig.builder().mode(CircuitBreakerConfig.Mode.OBSERVE));
        sendItem();

        assertThat(afterFive(tooMany)).isEqualTo(OPEN);
    }
}
