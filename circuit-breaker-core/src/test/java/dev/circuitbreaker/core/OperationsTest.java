package dev.circuitbreaker.core;

import static dev.circuitbreaker.core.CircuitState.CLOSED;
import static dev.circuitbreaker.core.CircuitState.HALF_OPEN;
import static dev.circuitbreaker.core.CircuitState.OPEN;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.circuitbreaker.core.engine.Events;
import dev.circuitbreaker.core.testing.CapturedLog;
import dev.circuitbreaker.core.testing.Fixture;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.logging.Level;
import java.util.logging.Logger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class OperationsTest extends Fixture {
    private static final Duration TEN_MINUTES = Duration.ofMinutes(10);
    private final CircuitBreaker breaker = breaker(config());

    @Test
    void aHoldOpenEndsInProbing() {
        try (var log = new CapturedLog()) {
            breaker.apply(new Command(OPEN, TEN_MINUTES, "new\ncertificate", "ada" + "!".repeat(300)));
            assertThat(log.lines)
                    .singleElement()
                    .asString()
                    .matches("WARNING .* CLOSED -> OPEN: held open until \\S+Z by ada!{197}: new certificate");
        }
        clock.seconds(599);
        CircuitBreakerSnapshot held = breaker.snapshot();
        assertThat(held.forced()).isTrue();
        assertThat(held.heldUntil()).hasValue(held.since().plus(TEN_MINUTES));
        assertThat(List.of(held.holdTimeLeft(), held.retryAfter())).containsOnly(Optional.of(Duration.ofSeconds(1)));
        assertThat(breaker.tryAcquire()).isNull();
        clock.seconds(1);
        succeed(breaker, 3);
        assertThat(announced()).containsExactly(OPEN, HALF_OPEN, CLOSED);
        assertThat(breaker.snapshot().heldUntil()).isEmpty();
    }

    @Test
    void aHoldClosedIgnoresFailuresAndThenProtectsAgain() {
        breaker.holdClosed(TEN_MINUTES, "load test");
        fail(breaker, 50);
        List<Permit> late = acquire(breaker, 5);
        assertThat(breaker.canExecute()).isTrue();
        assertThat(breaker.snapshot().history())
                .singleElement()
                .matches(it -> it.from() == CLOSED && it.reason().endsWith(": load test"));
        clock.advance(TEN_MINUTES);
        fail(breaker, 4);
        late.forEach(permit -> permit.failure(new IOException()));
        assertThat(changes).isEmpty();
        fail(breaker, 1);
        assertThat(breaker.getState()).isEqualTo(OPEN);
        assertThat(breaker.snapshot().failures()).isEqualTo(60);
    }

    @Test
    void theLatestCommandReplacesAHoldAndKeysShareItsEnd() {
        CircuitBreakerRegistry registry =
                new CircuitBreakerRegistry(factory(config().maxKeys(2)).build());
        registry.get("shop").forceOpen();
        registry.get("shop").holdOpen(TEN_MINUTES, "");
        clock.seconds(590);
        assertThat(retryAfter(registry.get("shop", "during"))).hasSeconds(10);
        clock.seconds(10);
        assertThat(registry.get("shop", "after").getState()).isEqualTo(CLOSED);
        assertThat(registry.get("shop").snapshot().history())
                .extracting(StateChange::to)
                .containsExactly(HALF_OPEN, OPEN, OPEN);

        registry.get("shop", "after").holdClosed(TEN_MINUTES, "this key alone");
        registry.get("shop", "third");
        assertThat(registry.getKeys("shop"))
                .as("a hold that has ended protects no key")
                .containsOnlyKeys("after", "third");
        registry.get("shop").holdClosed(TEN_MINUTES, "all");
        assertThat(registry.get("shop", "fourth")).isNotSameAs(registry.get("shop"));
    }

    @Test
    void aBadCommandChangesNothing() {
        for (Duration bad : List.of(
                Duration.ZERO, Duration.ofSeconds(-1), Duration.ofDays(30).plusNanos(1))) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> breaker.holdOpen(bad, ""))
                    .withMessageStartingWith("duration must be");
        }
        assertThatIllegalArgumentException()
                .isThrownBy(() -> breaker.holdOpen(TEN_MINUTES, "x".repeat(501)))
                .withMessageStartingWith("reason must be");
        assertThatIllegalArgumentException().isThrownBy(() -> new Command(HALF_OPEN, null, null, null));
        assertThat(breaker.snapshot().history()).isEmpty();
        breaker.holdOpen(Duration.ofDays(30), "x".repeat(500));
        assertThat(breaker.getState()).isEqualTo(OPEN);
    }

    @Test
    void observingRunsTheRealMachineAndRefusesOnlyByHand() {
        CircuitBreaker watching =
                open(breaker(config().mode(CircuitBreakerConfig.Mode.OBSERVE).halfOpenMaxAttempts(1)));
        assertThat(watching.canExecute()).isTrue();
        succeed(watching, 10);
        clock.seconds(30);
        Permit probe = watching.tryAcquire();
        fail(watching, 2);
        assertThat(watching.getState()).isEqualTo(HALF_OPEN);
        probe.success();
        CircuitBreakerSnapshot seen = watching.snapshot();
        assertThat(List.of(seen.successes(), seen.failures(), seen.rejected(), seen.wouldReject()))
                .containsExactly(1L, 5L, 0L, 12L);

        watching.forceOpen();
        assertThat(watching.tryAcquire()).isNull();
        watching.holdOpen(TEN_MINUTES, "");
        assertThat(watching.canExecute()).isFalse();
    }

    @Test
    void historyFoldsFailedRecoveriesAndKeepsFifty() {
        open(breaker);
        for (int i = 0; i < 100; i++) {
            clock.seconds(30);
            fail(breaker, 1);
        }
        clock.seconds(30);
        succeed(breaker, 3);
        assertThat(breaker.snapshot().history())
                .extracting(it -> it.to() + " " + it.count())
                .containsExactly("CLOSED 1", "HALF_OPEN 1", "OPEN 100", "HALF_OPEN 1", "OPEN 1");
        IntStream.range(0, 60).forEach(i -> breaker.holdOpen(TEN_MINUTES, "#" + i));
        assertThat(breaker.snapshot().history())
                .hasSize(50)
                .first()
                .matches(it -> it.reason().endsWith("#59"));
    }

    @Test
    void newSettingsKeepTheRunTheDeadlineTheProbesAndTheHold() {
        fail(breaker, 2);
        Permit inFlight = breaker.tryAcquire();
        breaker.reconfigure(config().failureThreshold(3).build());
        inFlight.failure(new IOException());
        clock.seconds(10);
        breaker.reconfigure(config().openTimeout(Duration.ofSeconds(5)).build());
        assertThat(retryAfter(breaker)).hasSeconds(20);

        clock.seconds(20);
        Permit probe = breaker.tryAcquire();
        breaker.reconfigure(config().halfOpenMaxAttempts(1).successThreshold(1).build());
        assertThat(breaker.tryAcquire()).isNull();
        probe.success();
        assertThat(announced()).containsExactly(OPEN, HALF_OPEN, CLOSED);

        breaker.holdOpen(TEN_MINUTES, "");
        breaker.reconfigure(CircuitBreakerConfig.adaptive());
        assertThat(retryAfter(breaker)).isEqualTo(TEN_MINUTES);
        clock.advance(TEN_MINUTES);
        assertThat(breaker.getState()).isEqualTo(CircuitState.HALF_OPEN);
        close(breaker);
    }

    @Test
    void onlyAChangedWindowStartsEmpty() {
        CircuitBreakerRegistry registry = new CircuitBreakerRegistry(
                factory(config().failureRateThreshold(90)).build());
        CircuitBreaker key = registry.get("shop", "a");
        fail(key, 7);
        registry.get("shop").reconfigure(config().failureRateThreshold(80).build());
        assertThat(key.snapshot().callsInWindow()).hasValue(7L);
        key.reconfigure(config().failureRateThreshold(80).windowCalls(50).build());
        assertThat(key.snapshot().callsInWindow()).hasValue(0L);
        fail(key, 5);
        key.reconfigure(config().failureRateThreshold(80)
                .windowCalls(50)
                .minimumCalls(6)
                .slowCallThreshold(Duration.ofSeconds(1))
                .build());
        succeed(key, 1);
        assertThat(key.getState()).isEqualTo(OPEN);

        acquire(registry.get("shop"), 6);
        key.reconfigure(key.getConfig().toBuilder().maxKeys(9).build());
        clock.seconds(2);
        assertThat(registry.get("shop").getState())
                .as("calls in flight are still watched")
                .isEqualTo(OPEN);
    }

    @Test
    void anOutageRecoversByTheRuleThatIsNowInForce() {
        open(breaker).reconfigure(CircuitBreakerConfig.adaptive());
        clock.seconds(30);
        assertThat(Stream.generate(breaker::tryAcquire).limit(2)).containsNull();
        breaker.reconfigure(CircuitBreakerConfig.defaults());
        fail(breaker, 1);
        assertThat(retryAfter(breaker)).hasSeconds(30);
    }

    @Test
    void newSettingsAreLogged() {
        try (var log = new CapturedLog()) {
            breaker(config()).reconfigure(CircuitBreakerConfig.lenient());
            assertThat(log.lines)
                    .singleElement()
                    .asString()
                    .contains("INFO", "'shop' has new settings", "failure-threshold=10");
        }
    }

    @Test
    @Tag("slow")
    void aListenerThatFallsFarBehindLosesAnnouncementsWithAWarning() {
        var self = new AtomicReference<CircuitBreaker>();
        self.set(factory(config())
                .listener(change -> {
                    if (change.to() == CircuitState.OPEN) {
                        IntStream.range(0, Events.MAX_WAITING + 3)
                                .forEach(i -> self.get().forceClose());
                    }
                })
                .build()
                .create("shop"));
        try (var log = new CapturedLog()) {
            Logger.getLogger(CircuitBreaker.class.getName()).setLevel(Level.WARNING);
            self.get().forceOpen();
            assertThat(log.lines).last().asString().contains("dropped 3 announcements");
        }
    }
}
