package dev.circuitbreaker.core;

import static dev.circuitbreaker.core.CircuitState.CLOSED;
import static dev.circuitbreaker.core.CircuitState.HALF_OPEN;
import static dev.circuitbreaker.core.CircuitState.OPEN;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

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

    private void cancelAfter(long millis) {
        Permit permit = breaker.acquire();
        clock.millis(millis);
        permit.ignore();
    }

    private int hangUntilOpen() {
        int sent = 0;
        while (sent < 1000 && !hang(1).isEmpty()) {
            sent++;
        }
        return sent;
    }

    private List<Permit> hang(int calls) {
        List<Permit> hung = new ArrayList<>();
        for (int i = 0; i < calls; i++) {
            Optional.ofNullable(breaker.tryAcquire()).ifPresent(hung::add);
            clock.millis(10);
        }
        return hung;
    }

    @Test
    void aServiceThatFailsFromItsFirstCallOpensIt() {
        assertThat(failuresToOpen()).isEqualTo(4);
        assertThat(breaker.snapshot().reason()).isEqualTo("4 of 4 recent calls failed, too many for chance");
    }

    @ParameterizedTest
    @CsvSource({"0.05,0,3,3", "100,0,6,6", "1000,0,6,7", "100,0.3,15,64"})
    void moreTrafficAndMoreUsualErrorsNeedMoreEvidence(double perSecond, double failing, int least, int most) {
        assertThat(traffic(perSecond, 3000 / perSecond, failing)).isEqualTo(3000);
        traffic(perSecond, 3 / perSecond, 0);
        assertThat(failuresToOpen()).isBetween(least, most);
    }

    @Test
    void aLongFaultIsProbedEverLessAndDoesNotBecomeTheNormal() {
        traffic(100, 10, 0);
        try (var log = new CapturedLog()) {
            assertThat(traffic(100, 10, 1))
                    .as("six failures, then a probe about every 0.6 s")
                    .isBetween(19, 24);
            assertThat(traffic(100, 1000, 1)).isBetween(340, 420);
            assertThat(log.lines).filteredOn(line -> !line.startsWith("FINE")).hasSize(1);
        }
        assertThat(traffic(100, 20, 0)).isGreaterThan(1500);
        assertThat(breaker.snapshot().reason()).matches("it answers all the calls sent, 16m5.*s after it opened");
        assertThat(failuresToOpen()).isBetween(5, 6);
    }

    @Test
    void aBrownoutKeepsItOpenThoughSomeProbesSucceed() {
        traffic(100, 10, 0);
        assertThat(traffic(100, 600, 0.8)).isBetween(300, 900);
        assertThat(changes).filteredOn(change -> change.to() == CLOSED).hasSizeLessThan(10);
        traffic(100, 10, 0);
        assertThat(breaker.getState()).isEqualTo(CLOSED);
    }

    @Test
    @Tag("slow")
    void aServiceThatFlapsIsProbedAtThePaceOfItsOutages() {
        traffic(100, 10, 0);
        assertThat(retryAfter(open(breaker)).toMillis()).isBetween(500L, 550L);
        traffic(100, 2, 1);
        traffic(100, 10, 0);
        assertThat(retryAfter(open(breaker)).toMillis()).isBetween(190L, 230L);
        traffic(100, 700, 0);
        assertThat(retryAfter(open(breaker)).toMillis()).as("forgotten").isBetween(500L, 550L);
    }

    @Test
    void aRelapseContinuesTheOutage() {
        traffic(100, 10, 0);
        traffic(100, 200, 1);
        clock.advance(retryAfter(open(breaker)));
        succeed(breaker, 1);
        assertThat(breaker.snapshot().reason()).startsWith("recovering: it sends 3 calls at once");
        traffic(100, 0.2, 1);
        assertThat(retryAfter(breaker)).isGreaterThan(Duration.ofMillis(1500));
    }

    @Test
    void anIdleNightChangesLittle() {
        traffic(100, 10, 0.01);
        clock.advance(Duration.ofHours(10));
        assertThat(traffic(100, 1, 0.02)).isEqualTo(100);
        traffic(100, 2, 1);
        assertThat(traffic(100, 10, 0)).isGreaterThan(850);
    }

    @Test
    void aHundredfoldJumpIsLeftAloneAndEndsALongWaitEarly() {
        traffic(5, 100, 0.01);
        assertThat(traffic(500, 5, 0.01)).isEqualTo(2500);

        breaker = breaker(adaptive());
        traffic(1, 100, 0);
        assertThat(retryAfter(open(breaker))).isGreaterThan(Duration.ofMillis(1500));
        assertThat(traffic(100, 4, 0)).isBetween(310, 330);
    }

    @Test
    void aHangOpensItLongBeforeATimeoutAndOneAnswerClosesIt() {
        traffic(100, 10, 0);
        assertThat(hangUntilOpen()).isBetween(50, 63);
        assertThat(breaker.snapshot().reason())
                .matches("calls kept arriving and none ended for 5\\d\\dms, though a success usually takes 1ms");
        List<Permit> scouts = hang(40);
        assertThat(scouts).hasSize(20);
        scouts.get(19).failure(new IOException("one of the usual errors"));
        clock.seconds(2);
        scouts.get(3).success();
        assertThat(breaker.getState()).isEqualTo(CLOSED);
        assertThat(hang(300)).as("it has learned the new latency").hasSize(300);
    }

    @Test
    void oneVerySlowSuccessDoesNotHideTheNextHang() {
        traffic(100, 10, 0);
        Permit slow = breaker.tryAcquire();
        traffic(100, 60, 0);
        slow.success();
        traffic(100, 1, 0);
        assertThat(hangUntilOpen()).isBetween(50, 63);
    }

    @Test
    void cancellationsAfterManyUsualLatenciesAreFailures() {
        traffic(100, 10, 0);
        IntStream.range(0, 50).forEach(i -> cancelAfter(2));
        assertThat(changes).isEmpty();
        for (int i = 0; i < 10 && changes.isEmpty(); i++) {
            cancelAfter(100);
        }
        assertThat(breaker.snapshot().reason()).contains("failed after about 9");
        clock.advance(retryAfter(breaker));
        cancelAfter(2);
        assertThat(breaker.getState()).isEqualTo(HALF_OPEN);
        cancelAfter(100);
        assertThat(changes).last().extracting(StateChange::to).isEqualTo(OPEN);
        assertThat(breaker.snapshot().failures()).isZero();
    }

    @Test
    void anIgnoredExceptionIsNoEvidenceHoweverLateItComes() {
        breaker = breaker(adaptive().ignoreExceptions(ArithmeticException.class));
        traffic(100, 10, 0);
        for (int i = 0; i < 50; i++) {
            Permit permit = breaker.acquire();
            clock.millis(100);
            permit.threw(new ArithmeticException());
        }
        assertThat(changes).isEmpty();
        assertThat(failuresToOpen()).isBetween(4, 7);
    }

    @Test
    void aBatchAfterAnIdleOutageIsNotHeldToOneProbe() {
        List<Permit> batch = acquire(breaker, 60);
        clock.millis(100);
        batch.forEach(Permit::success);
        open(breaker);
        clock.seconds(3600);
        assertThat(acquire(breaker, 60)).hasSize(60);
    }

    @Test
    void aBurstAPauseAndAnUnknownServiceAreNoHang() {
        assertThat(hang(200)).hasSize(200);
        traffic(100, 10, 0);
        for (int i = 0; i < 3; i++) {
            acquire(breaker, 500);
            clock.seconds(20);
        }
        assertThat(breaker.canExecute()).isTrue();
    }

    @Test
    void aHungProbeHoldsUpNoOtherAndItsFailureIsOldNews() {
        traffic(100, 10, 0);
        traffic(100, 100, 0.8);
        clock.advance(retryAfter(open(breaker)));
        Permit hung = breaker.tryAcquire();
        assertThat(breaker.tryAcquire()).isNull();
        clock.seconds(5);
        succeed(breaker, 1);
        hung.failure(new IOException());
        assertThat(breaker.getState()).isEqualTo(HALF_OPEN);
        assertThat(failuresToOpen())
                .as("the probes missed meanwhile, and one more")
                .isEqualTo(3);
    }

    @Test
    void aQuietServiceWaitsOnlyASmallShareOfItsOutage() {
        traffic(1, 100, 0);
        assertThat(retryAfter(open(breaker))).isLessThanOrEqualTo(Duration.ofSeconds(2));
        traffic(1, 200, 1);
        assertThat(retryAfter(open(breaker)).toSeconds())
                .as("a twentieth, where the cheapest interval is 20 s")
                .isBetween(1L, 10L);
        assertThat(traffic(1, 100, 1)).isBetween(7, 9);
    }

    @Test
    void aStragglingProbeMakesWayAfterThreeUsualLatencies() {
        for (int i = 0; i < 40; i++) {
            List<Permit> calls = acquire(breaker, 5);
            clock.seconds(1);
            calls.subList(0, 4).forEach(Permit::success);
            clock.seconds(9);
            calls.get(4).success();
        }
        clock.advance(retryAfter(open(breaker)));
        Permit straggler = breaker.acquire();
        clock.millis(2500);
        assertThat(breaker.canExecute()).isFalse();
        clock.millis(2500);
        assertThat(breaker.canExecute())
                .as("though a fifth of successes take 10 s")
                .isTrue();
        straggler.success();
        assertThat(breaker.snapshot().reason()).as("its answer still counts").contains("it sends 7 calls at once");
    }

    @Test
    void underAFloodItWatchesFewCallsAndStillOpens() {
        AtomicLong readings = new AtomicLong();
        breaker = CircuitBreaker.of("shop", CircuitBreakerConfig.adaptive(), () -> {
            readings.incrementAndGet();
            return clock.nanos();
        });
        flood(20_000, 5);
        readings.set(0);
        flood(32_000, 5);
        assertThat(readings.get()).isBetween(1700L, 2400L);
        flood(1000, 1000);
        readings.set(0);
        flood(1000, 1000);
        assertThat(readings.get()).as("after the flood").isBetween(1000L, 1110L);
        flood(40_000, 5);
        for (int i = 0; i < 2000 && breaker.canExecute(); i++) {
            fail(breaker, 1);
        }
        assertThat(breaker.getState()).isEqualTo(OPEN);
    }

    private void flood(int calls, long microsApart) {
        for (int i = 0; i < calls; i++) {
            succeed(breaker, 1);
            clock.advance(Duration.ofNanos(1000 * microsApart));
        }
    }

    @Test
    void combinesWithKeysListsSlowCallsAndWaits() {
        var config = adaptive()
                .ignoreExceptions(ArithmeticException.class)
                .slowCallThreshold(Duration.ofSeconds(1))
                .maxOpenTimeout(Duration.ofSeconds(20));
        var registry = new CircuitBreakerRegistry(factory(config)
                .classifier(new OutcomeClassifier() {
                    @Override
                    public Outcome ofException(Throwable thrown) {
                        return Outcome.failure(Duration.ofSeconds(15));
                    }
                })
                .build());
        IntStream.range(0, 50).forEach(i -> callThrowing(registry.get("shop", "ignored"), new ArithmeticException()));
        acquire(registry.get("shop", "slow"), 10);
        clock.seconds(2);
        assertThat(registry.get("shop", "slow").getState()).isEqualTo(OPEN);
        assertThat(registry.get("shop", "ignored").getState()).isEqualTo(CLOSED);

        breaker = registry.get("shop", "busy");
        IntStream.range(0, 4).forEach(i -> callThrowing(breaker, new IOException()));
        assertThat(traffic(100, 14.9, 0))
                .as("no surge cuts an asked wait short")
                .isZero();

        breaker = breaker(adaptive().maxOpenTimeout(Duration.ofMillis(100)));
        assertThat(retryAfter(open(breaker))).hasMillis(100);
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

    @Test
    void aSuccessTakesOnlyOneFromTheLead() {
        traffic(100, 10, 0);
        for (int i = 0; i < 3; i++) {
            fail(breaker, 2);
            succeed(breaker, 1);
        }
        assertThat(failuresToOpen()).isBetween(2, 3);
    }

    @Test
    void aSilenceMustLastHalfAsLongAgainAsTheSlowerSuccesses() {
        breaker = breaker(adaptive().slowCallThreshold(Duration.ofMinutes(1)));
        List<Permit> slow = acquire(breaker, 30);
        clock.millis(1600);
        slow.forEach(Permit::success);
        traffic(100, 10, 0);
        assertThat(hangUntilOpen()).isBetween(240, 290);
    }

    @Test
    void aStreamsFirstItemEndsASilence() {
        traffic(100, 10, 0);
        hang(30).get(29).responded();
        assertThat(hang(30)).hasSize(30);
    }

    @Test
    void repeatedOutagesAreAveraged() {
        for (int seconds : new int[] {2, 8}) {
            traffic(100, 10, 0);
            traffic(100, seconds, 1);
        }
        traffic(100, 10, 0);
        assertThat(retryAfter(open(breaker)).toMillis())
                .as("sqrt(2 * 5 s / 100 a second)")
                .isBetween(295L, 330L);
    }
}
