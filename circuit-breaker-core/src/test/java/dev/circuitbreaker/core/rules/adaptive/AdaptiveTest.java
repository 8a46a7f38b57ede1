package dev.circuitbreaker.core.rules.adaptive;

import static dev.circuitbreaker.core.CircuitState.CLOSED;
import static dev.circuitbreaker.core.CircuitState.HALF_OPEN;
import static dev.circuitbreaker.core.CircuitState.OPEN;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.circuitbreaker.core.CircuitBreaker;
import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.CircuitBreakerException.Kind;
import dev.circuitbreaker.core.CircuitBreakerSnapshot;
import dev.circuitbreaker.core.Outcome;
import dev.circuitbreaker.core.OutcomeClassifier;
import dev.circuitbreaker.core.Permit;
import dev.circuitbreaker.core.testing.CapturedLog;
import dev.circuitbreaker.core.testing.Fixture;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The adaptive preset, call by call. The margins are wide, since it promises no number. */
class AdaptiveTest extends Fixture {
    private final Random random = new Random(5);
    private CircuitBreaker breaker = breaker(adaptive());

    private static CircuitBreakerConfig.Builder adaptive() {
        return CircuitBreakerConfig.adaptive().toBuilder();
    }

    /** Makes evenly spaced calls that each take a millisecond, and returns how many were sent. */
    private int traffic(double perSecond, double seconds, double failing) {
        int sent = 0;
        for (int i = 0; i < perSecond * seconds; i++) {
            Permit permit = breaker.tryAcquire();
            clock.millis(1);
            if (permit != null) {
                sent++;
                if (random.nextDouble() < failing) {
                    permit.failure(new IOException());
                } else {
                    permit.success();
                }
            }
            clock.advance(Duration.ofNanos((long) (1e9 / perSecond)).minusMillis(1));
        }
        return sent;
    }

    private int failuresToOpen() {
        long before = breaker.snapshot().failures();
        return (int) (open(breaker).snapshot().failures() - before);
    }

    /** Starts calls 10 ms apart that do not end, and returns those that were sent. */
    private List<Permit> hang(int calls) {
        List<Permit> hung = new ArrayList<>();
        for (int i = 0; i < calls; i++) {
            Optional.ofNullable(breaker.tryAcquire()).ifPresent(hung::add);
            clock.millis(10);
        }
        return hung;
    }

    private Permit nextProbe() {
        return IntStream.range(0, 10_000)
                .mapToObj(i -> hang(1))
                .filter(sent -> !sent.isEmpty())
                .findFirst()
                .orElseThrow()
                .get(0);
    }

    private void cancelAfter(long millis) {
        Permit permit = breaker.acquire();
        clock.millis(millis);
        permit.ignore();
    }

    private CircuitBreaker askingFor(Duration wait, CircuitBreakerConfig.Builder config) {
        return factory(config)
                .classifier(new OutcomeClassifier() {
                    @Override
                    public Outcome ofException(Throwable thrown) {
                        return Outcome.failure(wait);
                    }
                })
                .build()
                .create("shop");
    }

    private void openAskingFor(Duration wait, CircuitBreakerConfig.Builder config) {
        breaker = askingFor(wait, config);
        for (int i = 0; i < 1000 && breaker.getState() == CLOSED; i++) {
            callThrowing(breaker, new IOException());
        }
        assertThat(breaker.getState()).isEqualTo(OPEN);
    }

    @AfterEach
    void thereAreOnlyFourTransitions() {
        assertOnlyTheUsualTransitions();
    }

    @ParameterizedTest
    @ValueSource(doubles = {0.1, 10, 1000})
    void aLongRunOfFailuresOpensItAtAnyRate(double perSecond) {
        traffic(perSecond, 1000 / perSecond, 0);
        assertThat(failuresToOpen()).isBetween(33, 80);
        assertThat(breaker.snapshot().reason()).isEqualTo("calls fail");
        assertRefuses(breaker, Kind.OPEN, OPEN);
    }

    @Test
    void aServiceThatFailsFromItsFirstCallOpensIt() {
        assertThat(failuresToOpen()).isBetween(33, 80);
    }

    @Test
    void aSuccessEndsTheRun() {
        for (int i = 0; i < 20; i++) {
            traffic(100, 0.3, 1);
            traffic(100, 0.01, 0);
        }
        assertThat(changes).isEmpty();
    }

    @Test
    void aPoolOfDeadConnectionsIsUsedUpAtOnce() {
        traffic(11, 60, 0);
        for (int dead = 0; dead < 32; dead++) {
            fail(breaker, 1);
            clock.millis(90);
        }
        assertThat(traffic(11, 10, 0)).isEqualTo(110);
        assertThat(changes).isEmpty();
    }

    @Test
    void aFailingTenantDoesNotShutOutTheOthers() {
        traffic(100, 10, 0);
        assertThat(traffic(300, 30, 2 / 3.0)).isEqualTo(9000);
        assertThat(changes).isEmpty();
    }

    @Test
    void probesAreManyAtFirstAndThenEverFewer() {
        traffic(100, 10, 0);
        open(breaker);
        try (var log = new CapturedLog()) {
            int first = traffic(100, 2, 1);
            traffic(100, 200, 1);
            int later = traffic(100, 20, 1);
            assertThat(first).isBetween(8, 100);
            assertThat(later).isBetween(1, 40).isLessThan(2 * first);
            assertThat(log.lines).isEmpty();
        }
        assertThat(announced()).as("a probe is no transition").containsExactly(OPEN);
        assertThat(traffic(100, 30, 0)).isGreaterThan(2000);
        assertThat(announced()).containsExactly(OPEN, HALF_OPEN, CLOSED);
        assertThat(breaker.snapshot().reason()).matches("it answers all the calls sent, [34]m.* after it opened");
        assertThat(failuresToOpen()).as("the outage is forgotten").isBetween(33, 80);
    }

    @Test
    void withNobodyCallingItIsHalfOpenAndTheNextCallIsTheProbe() {
        open(breaker);
        clock.seconds(3600);
        assertThat(breaker.getState()).isEqualTo(HALF_OPEN);
        Permit probe = breaker.acquire();
        assertRefuses(breaker, Kind.PROBING, HALF_OPEN);
        probe.failure(new IOException());
        assertThat(announced()).containsExactly(OPEN, HALF_OPEN, OPEN);
    }

    @Test
    void aProbeThatSaysNothingMakesWayForAnother() {
        open(breaker);
        clock.seconds(3600);
        breaker.acquire().ignore();
        assertThat(breaker.canExecute()).isTrue();
    }

    @Test
    void theStateFitsTheReasonWhenAProbeSucceedsAfterAnotherHasFailed() {
        traffic(100, 10, 0);
        open(breaker);
        clock.seconds(10);
        Permit first = breaker.acquire();
        nextProbe().failure(new IOException());
        first.success();
        CircuitBreakerSnapshot seen = breaker.snapshot();
        assertThat(seen.state()).isEqualTo(seen.reason().startsWith("calls fail") ? OPEN : HALF_OPEN);
    }

    @Test
    void aSlowProbeHasFailed() {
        breaker = open(breaker(adaptive().slowCallThreshold(Duration.ofSeconds(1))));
        clock.seconds(10);
        breaker.acquire();
        clock.millis(1100);
        assertThat(breaker.getState()).isEqualTo(OPEN);
    }

    @Test
    void aHungProbeHoldsUpNoOther() {
        traffic(100, 10, 0);
        open(breaker);
        nextProbe();
        assertThat(traffic(100, 2, 0)).isGreaterThan(150);
        assertThat(breaker.getState()).isEqualTo(CLOSED);
    }

    @Test
    void itComesBackUnderALimitThatAFewQuickSuccessesEnd() {
        traffic(100, 10, 0);
        open(breaker);
        nextProbe().success();
        assertThat(breaker.getState()).isEqualTo(HALF_OPEN);
        assertThat(breaker.snapshot().limit()).isPresent();
        assertThat(breaker.snapshot().reason()).startsWith("recovering: it sends ");
        assertThat(traffic(100, 0.3, 0)).isEqualTo(30);
        assertThat(breaker.getState()).isEqualTo(CLOSED);
    }

    @Test
    void aRelapseOpensItAgain() {
        traffic(100, 10, 0);
        open(breaker);
        nextProbe().success();
        traffic(100, 2, 1);
        assertThat(breaker.getState()).isEqualTo(OPEN);
    }

    @Test
    void aLateSuccessFromBeforeTheOutageDoesNotEndIt() {
        traffic(100, 10, 0);
        Permit late = breaker.acquire();
        traffic(100, 5, 1);
        String reason = breaker.snapshot().reason();
        late.success();
        assertThat(traffic(100, 5, 1)).isLessThan(100);
        assertThat(announced()).containsExactly(OPEN);
        assertThat(breaker.snapshot().reason()).isEqualTo(reason);
    }

    @Test
    void aLateFailureFromBeforeTheOutageDoesNotRenewIt() {
        traffic(100, 10, 0);
        List<Permit> late = acquire(breaker, 100);
        traffic(100, 2, 1);
        assertThat(announced()).containsExactly(OPEN);
        traffic(100, 10, 0);
        late.forEach(permit -> permit.failure(new TimeoutException()));
        assertThat(traffic(100, 10, 0)).isEqualTo(1000);
        assertThat(announced()).containsExactly(OPEN, HALF_OPEN, CLOSED);
    }

    @Test
    void noProbeIsSentBeforeTheServiceHasAskedFor() {
        openAskingFor(Duration.ofSeconds(15), adaptive());
        assertThat(retryAfter(breaker)).hasSeconds(15);
        assertThat(traffic(100, 14.9, 0)).isZero();
        assertThat(traffic(100, 2, 0)).isGreaterThan(150);
    }

    @Test
    void afterAHoldItNeitherObeysNorTellsOfAnOldFailure() {
        breaker = askingFor(Duration.ofMinutes(5), adaptive());
        callThrowing(breaker, new IOException());
        traffic(1, 600, 0);
        breaker.holdOpen(Duration.ofSeconds(10), "restart");
        clock.seconds(10);
        assertThat(breaker.canExecute()).isTrue();
        assertThat(breaker.snapshot().reason()).doesNotContain("fail");
    }

    @Test
    void aNewMaxOpenTimeoutAppliesToTheOutageInProgress() {
        open(breaker);
        traffic(1, 1000, 1);
        breaker.reconfigure(adaptive().maxOpenTimeout(Duration.ofSeconds(1)).build());
        traffic(1, 120, 1);
        assertThat(traffic(1, 20, 1)).isGreaterThan(15);
    }

    @Test
    void maxOpenTimeoutCapsAnAskedWait() {
        openAskingFor(Duration.ofHours(1), adaptive().maxOpenTimeout(Duration.ofSeconds(20)));
        assertThat(retryAfter(breaker)).hasSeconds(20);
    }

    @Test
    void maxOpenTimeoutCapsTheTimeBetweenProbes() {
        breaker = open(breaker(adaptive().maxOpenTimeout(Duration.ofMillis(100))));
        traffic(100, 100, 1);
        assertThat(traffic(100, 10, 1)).isBetween(90, 110);
    }

    @Test
    void slowCallsOpenItBeforeTheyEnd() {
        breaker = breaker(adaptive().slowCallThreshold(Duration.ofSeconds(1)));
        traffic(100, 10, 0);
        List<Permit> slow = acquire(breaker, 100);
        clock.seconds(2);
        assertThat(breaker.getState()).isNotEqualTo(CLOSED);
        assertThat(changes.get(0).reason()).endsWith("counting slow calls");
        slow.forEach(Permit::success);
        assertThat(breaker.snapshot().failures()).isEqualTo(100);
        traffic(100, 10, 0);
        assertThat(breaker.getState()).isEqualTo(CLOSED);
    }

    @Test
    void hedgesAreNoTimeouts() {
        for (int i = 0; i < 500; i++) {
            succeedIn(breaker, random.nextInt(50, 400));
            cancelAfter(100);
            cancelAfter(100);
        }
        assertThat(changes).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(ints = {100, 500})
    void theLosersOfARaceAreNoTimeouts(int millis) {
        for (int i = 0; i < 300 && changes.isEmpty(); i++) {
            List<Permit> race = Stream.generate(breaker::tryAcquire)
                    .limit(3)
                    .filter(Objects::nonNull)
                    .toList();
            clock.millis(millis + random.nextInt(6));
            race.stream().limit(1).forEach(Permit::success);
            race.forEach(Permit::ignore);
        }
        assertThat(changes).isEmpty();
    }

    @Test
    void cancellationsAtOneAgeThatNoSuccessReachesAreTimeouts() {
        traffic(100, 10, 0);
        for (int i = 0; i < 200 && changes.isEmpty(); i++) {
            Optional.ofNullable(breaker.tryAcquire()).ifPresent(permit -> {
                clock.millis(700);
                permit.ignore();
            });
        }
        assertThat(breaker.snapshot().reason()).contains("calls time out after 700ms");
        assertThat(breaker.snapshot().failures()).isZero();
    }

    @Test
    void anIgnoredExceptionIsNoEvidenceHoweverLateItComes() {
        breaker = breaker(adaptive().ignoreExceptions(ArithmeticException.class));
        traffic(100, 10, 0);
        for (int i = 0; i < 200; i++) {
            Permit permit = breaker.acquire();
            clock.millis(700);
            permit.threw(new ArithmeticException());
        }
        assertThat(changes).isEmpty();
    }

    @Test
    void aPauseOfTheProcessIsNoTrouble() {
        traffic(100, 10, 0);
        for (int i = 0; i < 5; i++) {
            List<Permit> paused = acquire(breaker, 50);
            clock.seconds(20);
            List<Permit> heldUp = acquire(breaker, 500);
            clock.millis(5);
            paused.forEach(Permit::success);
            heldUp.forEach(Permit::success);
            traffic(100, 5, 0);
        }
        assertThat(changes).isEmpty();
    }

    @Test
    void burstsAnIdleNightAndAHundredfoldJumpAreNoTrouble() {
        traffic(5, 100, 0.01);
        for (int i = 0; i < 10; i++) {
            List<Permit> burst = acquire(breaker, 500);
            clock.seconds(2);
            burst.forEach(Permit::success);
            clock.seconds(20);
        }
        clock.advance(Duration.ofHours(10));
        traffic(500, 5, 0.01);
        assertThat(changes).isEmpty();
    }

    @Test
    void aColdStartIsNoTrouble() {
        hang(1500).forEach(Permit::success);
        traffic(100, 10, 0);
        assertThat(changes).isEmpty();
    }

    @Test
    void aHangWithNoTimeoutIsLimited() {
        traffic(100, 10, 0);
        assertThat(hang(6000)).hasSizeLessThan(2000);
        assertThat(breaker.snapshot().reason()).contains("calls hang").doesNotContain("overloaded");
        traffic(100, 120, 0);
        assertThat(breaker.getState()).isEqualTo(CLOSED);
    }

    @Test
    void itClaimsNoAnswersWhereThereWereNone() {
        traffic(100, 10, 0);
        for (int i = 0; i < 6000 && changes.isEmpty(); i++) {
            hang(1);
        }
        clock.seconds(600);
        assertThat(changes).isNotEmpty();
        assertThat(breaker.snapshot().reason()).doesNotContain("it answers");
    }

    @Test
    void streamsThatDeliverAreNoHang() {
        traffic(100, 10, 0);
        for (int i = 0; i < 3000; i++) {
            hang(1).forEach(Permit::responded);
        }
        assertThat(changes).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(ints = {10, 1000})
    void leakedPermitsRefuseNothingOnceTheyAreForgotten(int leaked) {
        traffic(100, 10, 0);
        acquire(breaker, leaked);
        traffic(20, 300, 0);
        assertThat(traffic(20, 10, 0)).isEqualTo(200);
        assertThat(failuresToOpen()).as("nor do they hide an outage").isBetween(33, 80);
    }

    @Test
    void aFrozenClockTakesItThroughAnOutageAndBack() {
        succeed(breaker, 100);
        open(breaker);
        for (int i = 0; i < 100; i++) {
            Optional.ofNullable(breaker.tryAcquire()).ifPresent(Permit::success);
        }
        assertThat(announced()).containsExactly(OPEN, HALF_OPEN, CLOSED);
    }

    @Test
    void aFixedNumberBesideItIsAnError() {
        assertThatIllegalArgumentException()
                .isThrownBy(adaptive().openTimeout(Duration.ofSeconds(1))::build)
                .withMessageContainingAll("open-timeout", "adaptive");
        assertThatIllegalArgumentException()
                .isThrownBy(adaptive().successThreshold(1)::build)
                .withMessageContaining("success-threshold");
        assertThatIllegalArgumentException()
                .isThrownBy(adaptive().halfOpenMaxAttempts(1)::build)
                .withMessageContaining("half-open-max-attempts");
        assertThat(adaptive().failureThreshold(5).build())
                .as("the last rule set wins")
                .isEqualTo(CircuitBreakerConfig.defaults());
        assertThat(adaptive().failureRateThreshold(5).build().isAdaptive()).isFalse();
        assertThat(config().successThreshold(1).adaptive().build().toMap())
                .containsEntry("preset", "adaptive")
                .doesNotContainKey("success-threshold");
    }
}
