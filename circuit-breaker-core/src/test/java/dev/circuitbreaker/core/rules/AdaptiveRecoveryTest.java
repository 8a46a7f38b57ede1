package dev.circuitbreaker.core.rules;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.circuitbreaker.core.CircuitBreakerConfig;
import dev.circuitbreaker.core.util.Clock;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * The service answers 100 calls a second in 51.2 ms, and a call is overdue after 500 ms. So a new outage is expected to
 * last 15 s, probes are 547 ms apart, and one has a chance in 27 of meeting the recovery.
 */
class AdaptiveRecoveryTest {
    private static final long MILLIS = 1_000_000;
    private static final long SECONDS = 1000 * MILLIS;

    private TrafficStats stats = TrafficStatsTest.known(40);
    private final Backlog backlog = new Backlog(stats);
    private AdaptiveRecovery recovery;
    private long now;

    private void open(Trouble.Kind kind, int failures) {
        recovery = new AdaptiveRecovery(stats, new Trouble(kind, "", failures, 0), backlog, 0)
                .under(CircuitBreakerConfig.adaptive());
    }

    private int goodProbesUntilLimit() {
        int probes = 0;
        for (; probes < 20 && !recovery.limits(); probes++) {
            recovery.onSuccess(now, now);
        }
        return probes;
    }

    private void startLimit() {
        open(Trouble.Kind.FAILURES, 0);
        recovery.onSuccess(0, 50 * MILLIS);
        now = 10 * SECONDS;
    }

    /** Fails calls, each as one of 40 in flight, until there is a verdict. */
    private Verdict relapse(long millis, boolean ended) {
        Verdict verdict = null;
        for (int call = 0; call < 100 && verdict == null; call++) {
            long start = recovery.onStart(now, 40);
            now += millis * MILLIS;
            verdict = ended ? recovery.onFailure(start, now) : recovery.onSilence(start, now);
        }
        assertThat(verdict).isNotNull();
        return verdict;
    }

    /** After four failures the odds of luck are 1 to 24, and after five 1 to 29. */
    @ParameterizedTest
    @CsvSource({"0,1", "1,2", "4,2", "5,1"})
    void oneGoodProbeIsEnoughOnceLuckIsLessLikelyThanRecovery(int failures, int probes) {
        open(Trouble.Kind.FAILURES, failures);
        assertThat(goodProbesUntilLimit()).isEqualTo(probes);
    }

    @Test
    void aFailedProbeMakesLuckLessLikely() {
        open(Trouble.Kind.FAILURES, 4);
        assertThat(recovery.onFailure(0, 0)).isEqualTo(Verdict.open("a probe failed"));
        assertThat(goodProbesUntilLimit()).isEqualTo(1);
    }

    @Test
    void aSilentProbeMakesLuckLessLikely() {
        open(Trouble.Kind.FAILURES, 4);
        assertThat(recovery.onSilence(0, 0)).isNull();
        assertThat(goodProbesUntilLimit()).isEqualTo(1);
    }

    @Test
    void aBrownoutNeedsALongerLeadAndProbesForItAllAtOnce() {
        open(Trouble.Kind.FAILURES, 1);
        recovery.onSuccess(0, 0);
        recovery.onSilence(0, 0);
        assertThat(recovery.slots()).isEqualTo(1);
        recovery.onSuccess(0, 0);
        assertThat(recovery.slots()).as("at odds of 1 to 3, the rest of four").isEqualTo(3);
        assertThat(goodProbesUntilLimit()).isEqualTo(3);
    }

    @ParameterizedTest
    @CsvSource({"600,0", "1500,1", "60000,3"})
    void aBurstGetsUpToThreeProbesThatWereMissed(long millis, int extra) {
        open(Trouble.Kind.FAILURES, 5);
        long start = recovery.onStart(millis * MILLIS, 1);
        assertThat(recovery.slots()).isEqualTo(1 + extra);
        for (int probe = 0; probe < extra; probe++) {
            assertThat(recovery.onFailure(start, start)).isNull();
        }
        assertThat(recovery.onFailure(start, start).opens()).isTrue();
    }

    @Test
    void aHungProbeKeepsItsSlotUntilTheNextIsDue() {
        open(Trouble.Kind.FAILURES, 5);
        assertThat(recovery.patience(0)).isCloseTo(547 * MILLIS, within(MILLIS));
    }

    @Test
    void aFailureIsOldNewsWhileAProbeSentWellAfterItLeads() {
        open(Trouble.Kind.FAILURES, 1);
        recovery.onSuccess(SECONDS, SECONDS);
        assertThat(recovery.onFailure(750 * MILLIS - 1, SECONDS)).isNull();
        assertThat(recovery.onFailure(750 * MILLIS, SECONDS)).isNotNull();
        assertThat(recovery.onFailure(0, SECONDS)).as("the lead is gone").isNotNull();
    }

    @ParameterizedTest
    @CsvSource({"250000000,false", "250000001,true", "899999999,true", "900000000,false"})
    void aSilenceWasOnlySlownessIfAProbeIsSlowButNotAsIfQueued(long nanos, boolean closes) {
        open(Trouble.Kind.SILENCE, 0);
        backlog.onSuccess(300 * MILLIS);
        Verdict verdict = recovery.onSuccess(SECONDS, SECONDS + nanos);
        assertThat(verdict != null && !verdict.opens()).isEqualTo(closes);
    }

    @Test
    void halfTheScoutsMayFailQuickly() {
        open(Trouble.Kind.SILENCE, 0);
        for (int scout = 0; scout < 10; scout++) {
            assertThat(recovery.onFailure(0, 500 * MILLIS - 1)).isNull();
        }
        assertThat(recovery.slots()).isEqualTo(20);
        assertThat(recovery.onFailure(0, 1)).isNotNull();
        assertThat(recovery.slots()).isEqualTo(1);
    }

    @Test
    void oneScoutThatFailsLateEndsTheScouting() {
        open(Trouble.Kind.SILENCE, 0);
        assertThat(recovery.onFailure(0, 500 * MILLIS)).isEqualTo(Verdict.open("a probe failed"));
    }

    @Test
    void onlyCallersWhoHaveHadEightInFlightAreSparedProbingAfterAPause() {
        stats = TrafficStatsTest.known(7);
        open(Trouble.Kind.FAILURES, 5);
        assertThat(recovery.dueAt()).isEqualTo(Clock.NEVER);
        stats = TrafficStatsTest.known(8);
        open(Trouble.Kind.FAILURES, 5);
        assertThat(recovery.dueAt()).isEqualTo(15 * SECONDS);
    }

    /** A quarter more than the peak, and one; or twice the 5.12 calls in flight that the traffic needs, and two. */
    @ParameterizedTest
    @CsvSource({"FAILURES,40,51", "FAILURES,4,12", "PILE_UP,4,6"})
    void theFirstLimitHasRoomForThePeakAndAfterAPlainOutageForTheTraffic(Trouble.Kind kind, int peak, int slots) {
        stats = TrafficStatsTest.known(peak);
        open(kind, 0);
        recovery.onSuccess(0, 100 * MILLIS);
        assertThat(recovery.slots()).isEqualTo(slots);
    }

    @Test
    void theProbeStandsInForALatencyThatIsNotKnown() {
        stats = new TrafficStats();
        open(Trouble.Kind.FAILURES, 0);
        recovery.onSuccess(0, 100 * MILLIS);
        assertThat(recovery.slots()).isEqualTo(2 * 10 + 2);
    }

    @Test
    void theSuccessThatEndsTheQuietTimeCloses() {
        startLimit();
        assertThat(recovery.onSuccess(now, now)).isNull();
        assertThat(recovery.onSuccess(now, now)).isNull();
        assertThat(recovery.onSuccess(now, now))
                .isEqualTo(Verdict.close("it answers all the calls sent, 10s after it opened"));
    }

    @Test
    void theNextClosedPhaseAllowsForTheLatencyUnderTheLimit() {
        open(Trouble.Kind.FAILURES, 0);
        recovery.onSuccess(0, SECONDS);
        assertThat(recovery.onDue(20 * SECONDS).opens()).isFalse();
        assertThat(stats.patience()).isEqualTo(3 * SECONDS);
    }

    @Test
    void ignoredCallsUnderALimitAreNotTakenForOverdueOnes() {
        startLimit();
        for (int call = 0; call < 10; call++) {
            recovery.onIgnored(recovery.onStart(now, 1), false, now);
        }
        assertThat(recovery.onFailure(recovery.onStart(now, 1), now + SECONDS)).isNull();
    }

    @ParameterizedTest
    @CsvSource({"20,true,20", "1000,true,10", "1000,false,10"})
    void aRelapseHalvesTheNextLimitOrAfterTimeoutsQuartersIt(long millis, boolean ended, int next) {
        startLimit();
        Verdict verdict = relapse(millis, ended);
        assertThat(verdict.opens()).isTrue();
        assertThat(verdict.reason()).startsWith("under a limit of 51 calls at once, ");
        assertThat(goodProbesUntilLimit()).as("the last good probe was luck").isGreaterThan(1);
        assertThat(recovery.slots()).isEqualTo(next);
    }

    @Test
    void aLimitThatHasWorkedIsOnlyHalvedAfterTimeouts() {
        startLimit();
        for (int call = 0; call < 40; call++) {
            recovery.onSuccess(recovery.onStart(now, 40), now + 50 * MILLIS);
        }
        assertThat(relapse(1000, true).reason()).startsWith("under a limit of 20 calls");
        goodProbesUntilLimit();
        assertThat(recovery.slots()).isEqualTo(10);
    }

    @Test
    void theWaitAfterARelapseIsAWholeIntervalOfTheSameOutage() {
        startLimit();
        relapse(20, true);
        assertThat(recovery.nextWait(now)).as("with 25 s to go").isCloseTo(700 * MILLIS, within(10 * MILLIS));
    }
}
