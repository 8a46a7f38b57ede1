package dev.circuitbreaker.core;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.circuitbreaker.core.CircuitBreakerException.Kind;
import dev.circuitbreaker.core.testing.Fixture;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class RefusalTest extends Fixture {
    private static CircuitBreakerException refused(CircuitBreaker breaker) {
        return catchThrowableOfType(CircuitBreakerException.class, breaker::acquire);
    }

    @Test
    void acquireSaysWhyItRefused() {
        CircuitBreaker breaker = open(breaker(config().halfOpenMaxAttempts(1)));
        CircuitBreakerException open = refused(breaker);
        clock.seconds(30);
        acquire(breaker, 1);
        CircuitBreakerException probing = refused(breaker);
        breaker.forceOpen();
        List<CircuitBreakerException> all = List.of(open, probing, refused(breaker));
        assertThat(all)
                .extracting(CircuitBreakerException::getKind)
                .containsExactly(Kind.OPEN, Kind.PROBING, Kind.FORCED);
        assertThat(all)
                .extracting(CircuitBreakerException::getState)
                .containsExactly(CircuitState.OPEN, CircuitState.HALF_OPEN, CircuitState.OPEN);
        assertThat(all).allMatch(refusal -> refusal.getKey().isEmpty());
    }

    @Test
    void refusalNamesTheStateThatRefusedAfterItHasChanged() {
        CircuitBreaker breaker = open(breaker(config().halfOpenMaxAttempts(1)));
        assertThat(breaker.tryAcquire()).isNull();
        clock.seconds(30);
        assertThat(breaker.refusal().getState()).isEqualTo(CircuitState.OPEN);
        acquire(breaker, 1);
        assertThat(breaker.tryAcquire()).isNull();
        breaker.forceOpen();
        assertThat(breaker.refusal().getState()).isEqualTo(CircuitState.HALF_OPEN);
        assertThat(breaker.refusal().getKind()).isEqualTo(Kind.PROBING);
    }

    @Test
    void itNamesTheKeyWithControlCharactersEscaped() {
        CircuitBreaker keyed = open(new CircuitBreakerRegistry(factory(config()).build()).get("shop", "a\r\n$1"));
        assertThat(List.of(refused(keyed), keyed.refusal())).allSatisfy(refusal -> {
            assertThat(refusal.getKey()).contains("a\r\n$1");
            assertThat(refusal).hasMessageStartingWith("Circuit breaker 'shop' key 'a\\u000d\\u000a$1' is OPEN");
        });
    }

    @Test
    void refusalGivesTheWaitOfTheLatestRefusalAfterItHasEnded() {
        CircuitBreaker breaker = open(breaker(config()));
        assertThat(breaker.tryAcquire()).isNull();
        clock.seconds(10);
        assertThat(breaker.tryAcquire()).isNull();
        clock.seconds(20);
        assertThat(breaker.refusal().getRetryAfter()).hasValue(Duration.ofSeconds(20));
    }
}
